#pragma once

#include <fmt/format.h>

#include <string>

#include "base/text.hpp"

// Pieces of event streams.

namespace hello::load {

inline std::string with_ids(std::string_view ids) {
  std::string stream;
  while (!ids.empty()) stream += fmt::format("id: {}\ndata: x\n\n", take_until(ids, ' '));
  return stream;
}

inline const std::string kRole =
    "data: {\"choices\":[{\"delta\":{\"role\":\"assistant\",\"content\":null}}]}\n\n";
inline const std::string kWord = "data: {\"choices\":[{\"delta\":{\"content\":\"ab\"}}],\"usage\":null}\n\n";
inline const std::string kStop = "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\n";
inline const std::string kUsage = "data: {\"choices\":[],\"usage\":{\"completion_tokens\":5}}\n\n";
inline const std::string kDone = "data: [DONE]\n\n";

}  // namespace hello::load
