netlift_tests(store USES scoring clients data)
