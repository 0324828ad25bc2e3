include(../clients/Unittest.cmake)
thc_unittest(bench test_bench.py)
thc_unittest(bench test_commands.py)
