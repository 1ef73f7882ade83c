#include "services/stubs/stub_set.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "base/text.hpp"
#include "cli/secrets.hpp"

namespace hello::server::stubs {
namespace {

constexpr std::size_t kMostDifferencesShown = 5;

/// How alike two URLs are, from 0 to 1: the share of their characters that lie in a common start or end.
/// Unlike an edit distance, it stays cheap for a 404 among many stubs.
double likeness(std::string_view a, std::string_view b) {
  const auto start = std::ranges::mismatch(a, b).in1 - a.begin();
  const auto end =
      std::mismatch(a.rbegin(), a.rend() - start, b.rbegin(), b.rend() - start).first - a.rbegin();
  return static_cast<double>(2 * (start + end)) / static_cast<double>(a.size() + b.size());
}

std::string describe(const Condition& condition) {
  constexpr std::string_view kParts[] = {"path parameter ", "query parameter ", "header ",
                                         "cookie ",         "form parameter ",  "body"};
  return fmt::format("the {}{} does not match{}{}", kParts[static_cast<std::size_t>(condition.part)],
                     printable(condition.name, 60), condition.wording.empty() ? "" : " ", condition.wording);
}

}  // namespace

StubSet::StubSet(std::vector<Stub> stubs) {
  const auto state_named = [this](const std::optional<std::string>& name) -> State {
    return name ? &*state_names_.insert(*name).first : nullptr;
  };
  std::ranges::reverse(stubs);
  std::ranges::stable_sort(stubs, {},
                           [](const Stub& stub) { return std::pair(stub.priority, stub.is_vague); });
  entries_.reserve(stubs.size());
  for (Stub& stub : stubs) {
    Entry& entry = entries_.emplace_back(Entry{std::move(stub)});
    if (const ScenarioStep& step = entry.stub.step; !step.scenario.empty()) {
      entry.state = &scenarios_.try_emplace(step.scenario, state_named("Started")).first->second;
      entry.required_state = state_named(step.required_state);
      entry.new_state = state_named(step.new_state);
    }
    const UrlPattern& url = entry.stub.request.url;
    (url.is_plain() ? by_path_[url.path()] : patterned_).push_back(&entry);
  }
}

const Reply* StubSet::match(Candidate& candidate) const {
  std::span<const Entry* const> plain;
  std::span<const Entry* const> patterned = patterned_;
  if (const auto found = by_path_.find(candidate.request.path); found != by_path_.end())
    plain = found->second;
  // Held from the first look at a state to the end, so that no state changes between one stub and the next.
  std::unique_lock states(states_mutex_, std::defer_lock);
  while (!plain.empty() || !patterned.empty()) {
    auto& list =
        patterned.empty() || (!plain.empty() && plain.front() < patterned.front()) ? plain : patterned;
    const Entry& entry = *list.front();
    list = list.subspan(1);
    const RequestPattern& pattern = entry.stub.request;
    const auto is_met = [&](const Condition& condition) { return candidate.meets(condition, pattern.url); };
    if (!candidate.has_method(pattern) || !candidate.has_url(pattern.url) ||
        !std::ranges::all_of(pattern.conditions, is_met))
      continue;
    if (entry.state != nullptr && !states.owns_lock()) states.lock();
    if (!entry.is_in_required_state()) continue;
    if (entry.new_state != nullptr) *entry.state = entry.new_state;
    return &entry.stub.reply;
  }
  return nullptr;
}

std::vector<std::string> StubSet::differences(const Entry& entry, Candidate& candidate) {
  const RequestPattern& pattern = entry.stub.request;
  std::vector<std::string> found;
  if (!candidate.has_method(pattern))
    found.push_back(
        fmt::format("the method is {}, not {}", printable(candidate.request.method, 20), pattern.method));
  if (!candidate.has_url(pattern.url)) {
    found.push_back(fmt::format("the {} does not match {}",
                                pattern.url.includes_query ? "path with its query" : "path",
                                printable(without_secrets(pattern.url.text))));
    return found;
  }
  for (const Condition& condition : pattern.conditions) {
    if (!candidate.meets(condition, pattern.url)) found.push_back(describe(condition));
  }
  if (!entry.is_in_required_state()) {
    found.push_back(fmt::format(R"(the scenario "{}" is in the state "{}", not "{}")",
                                printable(entry.stub.step.scenario, 60), printable(*entry.state->load(), 60),
                                printable(*entry.required_state, 60)));
  }
  return found;
}

std::string StubSet::explain_miss(Candidate& candidate) const {
  // Nearest is a stub that names this URL, then one that takes any URL or has one like it; after that come
  // the method, and the number of differences.
  const Entry* nearest = nullptr;
  std::tuple<double, bool, std::ptrdiff_t> best;
  for (const Entry& entry : entries_) {
    const UrlPattern& url = entry.stub.request.url;
    const bool has_url = candidate.has_url(url);
    const bool has_path = url.is_plain() && url.path() == candidate.request.path;
    const double closeness = url.text.empty() ? 0.5
                             : has_url        ? 2
                             : has_path       ? 1
                                              : likeness(url.text, candidate.url_for(url));
    const std::tuple score(closeness, candidate.has_method(entry.stub.request),
                           has_url ? -std::ssize(differences(entry, candidate)) : 0);
    if (nearest != nullptr && score <= best) continue;
    nearest = &entry;
    best = score;
  }
  if (nearest == nullptr) return {};
  std::vector<std::string> found = differences(*nearest, candidate);
  if (found.empty()) found.emplace_back("its scenario was in another state when the request came");
  found.resize(std::min(found.size(), kMostDifferencesShown));
  return fmt::format("the nearest stub is {}, but {}", nearest->stub.label, fmt::join(found, ", and "));
}

}  // namespace hello::server::stubs
