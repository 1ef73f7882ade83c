#include "http/h2/grpc_outcome.hpp"

#include <fmt/format.h>

#include <string>

#include "base/text.hpp"

namespace hello::http::grpc {
namespace {

std::string percent_encoded(std::string_view message) {
  std::string encoded;
  for (const char c : message) {
    if (c >= ' ' && c <= '~' && c != '%') {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return encoded;
}

}  // namespace

bool is_content_type(std::string_view type) {
  if (type == kContentType) return true;
  if (!iequals(type.substr(0, kContentType.size()), kContentType)) return false;
  type.remove_prefix(kContentType.size());
  return type.empty() || type.starts_with('+') || type.starts_with(';');
}

void add_status(Headers& fields, Code code, std::string_view message) {
  fields.add(kStatusField, std::to_string(static_cast<int>(code)));
  if (!message.empty()) fields.add(kMessageField, percent_encoded(trim(message)));
}

Code code_of_refusal(int http_status) {
  switch (http_status) {
    case 400:
    case 500:
      return Code::kInternal;
    case 401:
      return Code::kUnauthenticated;
    case 403:
      return Code::kPermissionDenied;
    case 404:
    case 405:
      return Code::kUnimplemented;
    case 408:
      return Code::kDeadlineExceeded;
    case 413:
    case 431:
      return Code::kResourceExhausted;
    case 503:
      return Code::kUnavailable;
    default:
      return Code::kUnknown;
  }
}

}  // namespace hello::http::grpc
