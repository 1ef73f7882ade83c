#include "collector/sink/sink.hpp"

namespace hello::sink {

SinkType discard_sink() {
  return {.name = "discard", .open = [](const Settings& /*settings*/) { return std::unique_ptr<Sink>(); }};
}

}  // namespace hello::sink
