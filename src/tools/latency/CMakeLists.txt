find_package(nlohmann_json 3.11 CONFIG REQUIRED)

netlift_room(USES base tensor graph ops compose passes runtime backends/cpu/kernels backends/cpu
                  model
             HEADERS latency.h
             LIBRARIES nlohmann_json::nlohmann_json)
