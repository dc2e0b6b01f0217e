from setmember.testing import conformance_tests

test_piqp = conformance_tests("piqp")
