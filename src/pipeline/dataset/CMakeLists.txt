find_package(fmt CONFIG REQUIRED)

netlift_room(USES base tensor model tools/train io/common io/tables pipeline/common io
                  pipeline/predict
             LIBRARIES fmt::fmt)
