include(../clients/Unittest.cmake)
thc_unittest(docs test_docs.py)
