#include "workloads/scenario/rendered_step.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/secrets.hpp"

namespace hello::load::scenario {
namespace {

/// A server may send a value back as it was escaped.
void add_secret(const Slot& slot, const std::string& value, std::vector<std::string>& secrets) {
  secrets.push_back(value);
  for (const Place place : slot.places) secrets.push_back(escaped(value, place));
}

bool is_hidden(const Slot& slot, std::string_view value) {
  return slot.is_secret || is_secret_field(slot.name, value);
}

}  // namespace

void RenderedStep::render(const Step& step, const Values& values) {
  request.method = step.method;
  request.target = step.target.render(values, scratch_);
  request.headers.clear();
  for (const HeaderTemplate& header : step.headers)
    request.headers.add(header.name, trim(header.value.render(values, scratch_)));
  request.body = http::Body(step.body.render(values, body_));
  request.framing = step.framing;
  request.closes_connection = step.closes_connection;

  const auto status =
      step.status_slot ? step.status_by_value.find(values[*step.status_slot]) : step.status_by_value.end();
  expectation.statuses = step.statuses[status == step.status_by_value.end() ? 0 : status->second];
  render_expected_headers(step, values);
  const std::string_view text = step.expected_text.render(values, scratch_);
  expectation.body_contains.resize(text.empty() ? 0 : 1);
  if (!text.empty()) expectation.body_contains.front() = text;
  expectation.body.reset();
  if (step.expected_body) expectation.body = http::Body(step.expected_body->render(values, expected_body_));

  bool keeps_body = step.expected_pattern || !step.json_checks.empty();
  expectation.keep_headers = false;
  for (const Capture& capture : step.captures)
    (capture.reads_body() ? keeps_body : expectation.keep_headers) = true;
  expectation.keep_body = keeps_body ? kMaxInspectedBody : 0;
}

void RenderedStep::readdress(const Step& step, const Values& values, std::string_view host_header) {
  request.headers.clear();
  const auto is_own_host = [](const HeaderTemplate& header) {
    return !header.is_for_target_only && iequals(header.name, "Host");
  };
  if (std::ranges::none_of(step.headers, is_own_host)) request.headers.add("Host", host_header);
  for (const HeaderTemplate& header : step.headers) {
    if (!header.is_for_target_only)
      request.headers.add(header.name, trim(header.value.render(values, scratch_)));
  }
}

void RenderedStep::render_expected_headers(const Step& step, const Values& values) {
  for (HeaderExpectation& used : expectation.headers) spare_headers_.push_back(std::move(used));
  expectation.headers.clear();
  for (const HeaderTemplate& header : step.expected_headers) {
    const std::string_view value = header.value.render(values, scratch_);
    // An empty cell lets a table's row expect nothing of this header.
    if (value.empty() && !header.value.is_fixed()) continue;
    if (spare_headers_.empty()) spare_headers_.emplace_back();
    HeaderExpectation& expected = expectation.headers.emplace_back(std::move(spare_headers_.back()));
    spare_headers_.pop_back();
    expected.name = header.name;
    expected.value = value;
  }
}

std::vector<std::string> find_secrets(const Scenario& scenario, const Values& values) {
  std::vector<std::string> secrets;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (is_hidden(scenario.slots[i], values[i])) add_secret(scenario.slots[i], values[i], secrets);
  }
  RenderedStep rendered;
  std::string scratch;
  for (const Step& step : scenario.steps) {
    rendered.render(step, values);
    add_header_secrets(rendered.request.headers, secrets);
    for (const Template& field : step.secret_fields) secrets.emplace_back(field.render(values, scratch));
    add_query_secrets(rendered.request.target, secrets);
    add_body_secret(rendered.request.body.piece(0), secrets);
    if (rendered.expectation.body) add_body_secret(rendered.expectation.body->piece(0), secrets);
    for (const std::string& text : rendered.expectation.body_contains) add_body_secret(text, secrets);
  }
  return secrets;
}

StepAccount account_for(const Scenario& scenario, const Step& step, const Values& values, bool has_passed) {
  StepAccount account;
  if (step.expected_pattern)
    account.checks.push_back(fmt::format("a body matching '{}'", step.expected_pattern->text()));
  for (const JsonCheck& check : step.json_checks) account.checks.push_back(check.description(values));
  for (const Capture& capture : step.captures) {
    const Slot& slot = scenario.slots[capture.slot];
    const std::string& value = values[capture.slot];
    if (capture.from == Capture::From::kCookie || is_secret_field(slot.name, value) ||
        is_secret_field(capture.key, value))
      add_secret(slot, value, account.secrets);
    if (has_passed) account.captures.push_back(fmt::format("{} is {}", slot.name, value));
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (scenario.slots[i].source && is_hidden(scenario.slots[i], values[i]))
      add_secret(scenario.slots[i], values[i], account.secrets);
  }
  std::string scratch;
  for (const Template& field : step.secret_fields)
    account.secrets.emplace_back(field.render(values, scratch));
  return account;
}

}  // namespace hello::load::scenario
