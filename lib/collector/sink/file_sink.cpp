#include "collector/sink/line_sink.hpp"

namespace hello::sink {

SinkType file_sink() {
  return {.name = "file", .target_syntax = "PATH", .open = [](const Settings& settings) {
            return make_line_sink(open_record_file(settings.target), settings);
          }};
}

}  // namespace hello::sink
