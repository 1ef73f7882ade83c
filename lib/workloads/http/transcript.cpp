#include "workloads/http/transcript.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/secrets.hpp"
#include "workloads/http/origins.hpp"

namespace hello::load {
namespace {

using Secrets = std::vector<std::string>;

constexpr std::size_t kShownBody = 64 * kKiB;
/// More is kept than shown, so that a secret which lies across the cut is still found.
constexpr std::size_t kKeptBody = 2 * kShownBody;

void append(Secrets& secrets, const Secrets& more) {
  secrets.insert(secrets.end(), more.begin(), more.end());
}

/// Hides the values, and keeps the names and attributes, which are what a scenario's author needs to see.
std::string hide_cookies(std::string_view field, bool has_attributes, Secrets& secrets) {
  std::string shown;
  do {
    std::string_view value = take_until(field, ';');
    const std::string_view name = value.find('=') == std::string_view::npos ? "" : take_until(value, '=');
    shown.append(name).append(field.empty() ? "=***" : "=***;");
    secrets.emplace_back(trim(value));
  } while (!has_attributes && !field.empty());
  return shown.append(field);
}

std::string shown_field(std::string_view name, std::string_view value, Secrets& secrets) {
  if (iequals(name, "Cookie") || iequals(name, "Set-Cookie"))
    return fmt::format("{}: {}", name, hide_cookies(value, iequals(name, "Set-Cookie"), secrets));
  const Redacted line = redact("header", fmt::format("{}: {}", name, value));
  append(secrets, line.secrets);
  return line.text;
}

std::string shown_text(std::string_view text, Secrets& secrets) {
  const Redacted redacted = redact("", text);
  append(secrets, redacted.secrets);
  return redacted.text;
}

std::vector<std::string> checks_of(const Expectation& expectation) {
  std::vector<std::string> checks;
  if (!expectation.statuses.text().empty()) checks.push_back("status " + expectation.statuses.text());
  for (const HeaderExpectation& header : expectation.headers)
    checks.push_back(shown_value("header", header.name + ": " + header.value));
  if (expectation.body) checks.push_back("the exact body, of " + format_size(expectation.body->size()));
  for (const std::string& text : expectation.body_contains)
    checks.push_back("a body containing '" + text + "'");
  return checks;
}

/// Collects text and the secrets in it, and hides them all at the end.
class Printer {
 public:
  explicit Printer(Secrets known) : secrets(std::move(known)) {}

  void add(std::string_view prefix, std::string text) { blocks_.emplace_back(prefix, std::move(text)); }

  std::string finish() {
    std::ranges::sort(secrets);
    secrets.erase(std::unique(secrets.begin(), secrets.end()), secrets.end());
    std::string out;
    for (const auto& [prefix, text] : blocks_) {
      std::string safe = text;
      strike_out(safe, secrets);
      std::string_view rest = std::string_view(safe).substr(0, kShownBody);
      do {
        std::string_view line = take_until(rest, '\n');
        if (line.ends_with('\r')) line.remove_suffix(1);
        out.append(line.empty() ? trim(prefix) : prefix).append(printable(line, kShownBody)).append("\n");
      } while (!rest.empty());
    }
    return out;
  }

  Secrets secrets;

 private:
  std::vector<std::pair<std::string_view, std::string>> blocks_;
};

void print_body(Printer& printer, std::string_view prefix, std::string_view start, std::uint64_t size) {
  if (size == 0) return;
  printer.add(prefix, "");
  const std::string_view text = start.substr(0, start.find('\0'));
  if (text.size() == start.size()) {
    printer.add(prefix, shown_text(text, printer.secrets));
  } else if (const std::size_t end = text.rfind("\r\n\r\n"); end != std::string_view::npos) {
    printer.add(prefix, shown_text(text.substr(0, end), printer.secrets));  // A multipart body's fields.
  }
  if (text.size() < start.size()) {
    printer.add(prefix, fmt::format("({} in all, with binary data)", format_size(size)));
  } else if (size > kShownBody) {
    printer.add(prefix, fmt::format("({} in all)", format_size(size)));
  }
}

}  // namespace

void Transcript::on_request(const http::Url& origin, const http::ClientRequest& request) {
  steps_.back().messages.push_back({fmt::format("{} {}{}", origin.websocket ? "A message to" : request.method,
                                                origin_text(origin), request.target),
                                    request.headers, request.body.excerpt(0, kKeptBody),
                                    request.body.size()});
}

void Transcript::on_status(int status) {
  steps_.back().messages.push_back({status == 0 ? "The reply" : std::to_string(status)});
}

void Transcript::on_field(std::string_view name, std::string_view value) {
  steps_.back().messages.back().headers.add(name, value);
}

void Transcript::on_body(std::string_view piece) {
  Message& response = steps_.back().messages.back();
  response.body += piece.substr(0, kKeptBody - response.body.size());
  response.body_size += piece.size();
}

void Transcript::add_note(std::string text) {
  Step& step =
      steps_.size() > 1 && steps_.back().messages.empty() ? steps_[steps_.size() - 2] : steps_.back();
  step.notes.push_back(std::move(text));
}

void Transcript::on_failure(std::string_view cause, const Mismatch& mismatch) {
  std::string& failure = steps_.back().failure;
  failure = fmt::format("{}: expected {}, got {}", cause, mismatch.expected, mismatch.got);
  // An excerpt's own lines could pass for the transcript's.
  std::ranges::replace(failure, '\n', ' ');
}

void Transcript::end_step(const PreparedRequest& request, Duration latency, bool is_valid,
                          StepAccount account) {
  const std::vector<std::string> common = checks_of(*request.expectation);
  account.checks.insert(account.checks.begin(), common.begin(), common.end());
  Step& step = steps_.back();
  step.name = request.step < step_names_.size() ? step_names_[request.step] : printable(request.step_name);
  step.latency = latency;
  if (!is_valid && step.failure.empty()) step.failure = "The response did not end as it should.";
  step.account = std::move(account);
  steps_.emplace_back();
}

std::string Transcript::text(Secrets secrets) const {
  Printer printer(std::move(secrets));
  for (const Step& step : steps_) {
    const bool has_ended = &step != &steps_.back();
    if (!has_ended && step.messages.empty()) break;
    if (!step.name.empty()) printer.add("== ", step.name);
    for (std::size_t i = 0; i < step.messages.size(); ++i) {
      const Message& message = step.messages[i];
      const std::string_view prefix = i % 2 == 0 ? "> " : "< ";
      printer.add(prefix, shown_text(message.first_line, printer.secrets));
      for (const auto [name, value] : message.headers)
        printer.add(prefix, shown_field(name, value, printer.secrets));
      print_body(printer, prefix, message.body, message.body_size);
    }
    append(printer.secrets, step.account.secrets);
    for (const std::string& check : step.account.checks) printer.add("check: ", without_secrets(check));
    for (const std::string& capture : step.account.captures) printer.add("capture: ", capture);
    const std::string time = format_duration(step.latency);
    if (!has_ended) {
      printer.add("", "Still under way at the end.");
    } else if (!step.failure.empty()) {
      printer.add("", fmt::format("Failed after {}. {}", time, step.failure));
    } else {
      printer.add("",
                  fmt::format(fmt::runtime(step.account.asks_again ? "Not met after {}, so it is sent again."
                                                                   : "Valid after {}."),
                              time));
    }
    for (const std::string& note : step.notes) printer.add("", shown_text(note, printer.secrets));
    printer.add("", "");
  }
  return printer.finish();
}

}  // namespace hello::load
