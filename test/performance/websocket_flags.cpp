#include <gflags/gflags.h>

#include "run_flags.hpp"

DEFINE_string(message_type, "", "text or binary. Default: text for a body in UTF-8, and otherwise binary.");
DEFINE_string(fragment_size, "", "Split each message into frames of this size. Default: one frame.");
DEFINE_string(ignore_messages, "",
              "Regular expression for the messages that a service sends unasked, which are no replies.");

namespace hello::performance {

FlagGroup websocket_flag_group() {
  return {"WebSocket", {"message_type", "fragment_size", "ignore_messages"}};
}

void read_websocket(const CommandLine& command_line, load::Options& options) {
  options.message_type = IF_GIVEN(message_type);
  options.fragment_size =
      PARSE_IF_GIVEN(fragment_size, size_between(load::kFragmentBounds.least, load::kFragmentBounds.most));
  options.ignore_messages = IF_GIVEN(ignore_messages);
}

}  // namespace hello::performance
