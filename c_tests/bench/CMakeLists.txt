include(../clients/Unittest.cmake)
thc_unittest(bench test_bench.py)
