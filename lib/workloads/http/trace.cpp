#include "workloads/http/trace.hpp"

#include <random>

#include "base/random.hpp"
#include "base/text.hpp"

namespace hello::load {
namespace {

constexpr std::string_view kTraceShape = "00-00000000000000000000000000000000-0000000000000000-00";
constexpr std::size_t kTraceIdAt = 3;
constexpr std::size_t kParentIdAt = 36;

void put_hex(char* out, std::uint64_t bits) {
  for (int i = 0; i < 16; ++i, bits >>= 4) out[i] = "0123456789abcdef"[bits & 15];
}

std::optional<std::string_view> own_traceparent(const http::ClientRequest& request) {
  for (std::string_view head = request.raw_head; !head.empty();) {
    std::string_view line = take_until(head, '\n');
    if (iequals(take_until(line, ':'), "traceparent")) return trim(line);
  }
  return request.headers.find("traceparent");
}

}  // namespace

const std::string* Trace::begin(const http::ClientRequest& request, double sampled_share) {
  if (const auto own = own_traceparent(request)) {
    value_ = printable(*own);
    return nullptr;
  }
  // Not from --seed, since the ids of one run must differ from those of the last.
  thread_local Random random(std::uint64_t{std::random_device()()} << 32 | std::random_device()());
  value_ = kTraceShape;
  for (const std::size_t at : {kTraceIdAt, kTraceIdAt + 16, kParentIdAt}) put_hex(&value_[at], random.next());
  if (random.fraction() < sampled_share) value_.back() = '1';
  return &value_;
}

std::string_view Trace::id() const {
  std::string_view rest = value_;
  take_until(rest, '-');
  return take_until(rest, '-');
}

}  // namespace hello::load
