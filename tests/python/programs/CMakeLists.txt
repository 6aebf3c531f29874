# test_front_ends.py compares what these print with the command's answer and Python's.
add_executable(predict_in_c predict.c)
add_executable(predict_in_cpp predict.cpp)
target_link_libraries(predict_in_c PRIVATE netlift::io)
target_link_libraries(predict_in_cpp PRIVATE netlift::io)
