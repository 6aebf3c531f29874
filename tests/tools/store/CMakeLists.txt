netlift_tests(store USES tools/store/scoring tools/store/clients io)
