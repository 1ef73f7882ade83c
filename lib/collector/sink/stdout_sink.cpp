#include "collector/sink/line_sink.hpp"

namespace hello::sink {

SinkType stdout_sink() {
  return {.name = "stdout",
          .open = [](const Settings& settings) { return make_line_sink(standard_output(), settings); }};
}

}  // namespace hello::sink
