#include <cstdint>
#include <cstdlib>

#include "base/errors.hpp"
#include "load/workloads/scenario/scenario.hpp"

using namespace hello;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  std::unique_ptr<load::Workload> workload;
  try {
    workload = load::scenario::play(load::scenario::read_scenario(text, {}), {});
  } catch (const UsageError&) {
    return 0;
  }
  const auto user = workload->make_user(0);
  load::ResponseCheck response;
  for (std::uint64_t number = 0; number < 8; ++number) {
    user->next();
    const load::PreparedRequest prepared = user->prepare(number);
    const http::ClientRequest& request = *prepared.request;
    if (request.target.find_first_of(" \r\n#") != std::string::npos) std::abort();
    for (std::size_t i = 0; i < request.headers.size(); ++i) {
      if (!http::is_field_value(request.headers[i].value)) std::abort();
    }
    // The file doubles as the response, so that captures meet hostile values too.
    response.begin(*prepared.expectation);
    response.on_status(200);
    response.on_body(text);
    user->check(response);
  }
  return 0;
}
