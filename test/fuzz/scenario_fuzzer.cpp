#include <cstdint>
#include <cstdlib>

#include "base/errors.hpp"
#include "workloads/scenario/scenario.hpp"
#include "workloads/scenario/scenario_user.hpp"

using namespace hello;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string input(reinterpret_cast<const char*>(data), size);
  // What follows a zero byte stands for every file that the scenario names, and for every response.
  const std::string text = input.substr(0, input.find('\0'));
  const std::string rest = text.size() < input.size() ? input.substr(text.size() + 1) : text;
  const load::scenario::ReadContext context{
      .url = {.host = "localhost"},
      .read_file = [&](const std::string&) { return std::string(rest); },
      .environment = [&](const char*) { return rest.c_str(); }};
  std::optional<load::scenario::SharedScenario> shared;
  try {
    shared.emplace(load::scenario::read_scenario(text, {}, context), load::LoadSettings());
  } catch (const UsageError&) {
    return 0;
  }
  const load::RequestBasis basis;
  const auto made = make_scenario_user(basis, *shared, 0);
  auto* user = dynamic_cast<load::RequestUser<>*>(made.get());
  load::ResponseCheck response;
  for (std::uint64_t number = 0; number < 8; ++number) {
    if (!std::holds_alternative<load::Send>(user->next())) continue;
    load::PreparedRequest prepared;
    try {
      prepared = user->prepare(number);
    } catch (const UsageError&) {
      return 0;  // A URL on another origin.
    }
    const http::ClientRequest& request = *prepared.request;
    if (request.target.find_first_of(" \r\n#") != std::string::npos) std::abort();
    for (const auto [name, value] : request.headers) {
      if (!http::is_field_value(value)) std::abort();
    }
    response.begin(*prepared.expectation);
    response.on_status(200);
    response.on_body(rest);
    if (user->check(response)) user->secrets();
  }
  return 0;
}
