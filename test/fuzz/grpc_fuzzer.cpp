// gRPC's framing gives the same messages however the bytes are split, and fields survive being written again.

#include <cstdint>
#include <cstdlib>

#include "grpc/fields.hpp"
#include "grpc/status.hpp"
#include "grpc_transcript.hpp"

namespace {

using namespace hello::http::grpc;

std::string rewritten(std::string_view message) {
  FieldWriter writer;
  for (FieldReader reader(message); const auto field = reader.next();) {
    if (field->integer) writer.add(field->number, *field->integer);
    if (field->bytes) writer.add(field->number, *field->bytes);
  }
  return writer.message;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return 0;
  const std::string bytes(data + 1, data + size);
  const std::vector<std::string> whole = transcript(bytes, bytes.size());
  if (whole != transcript(bytes, data[0] % 64 + 1U)) std::abort();

  MessageReader reader(kTranscriptLimit);
  const auto only = reader.only_message(bytes);
  if (only ? whole != std::vector{std::string(*only)} : !reader.error()) std::abort();

  const std::string once = rewritten(bytes);
  if (!FieldReader(once).is_well_formed() || rewritten(once) != once) std::abort();
  if (bytes_field(once, 1) != bytes_field(bytes, 1) || integer_field(once, 3) != integer_field(bytes, 3))
    std::abort();

  if (parse_timeout(bytes).value_or(hello::Duration()) < hello::Duration()) std::abort();
  describe_status(bytes.substr(0, 2), bytes);
  return 0;
}
