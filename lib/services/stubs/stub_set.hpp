#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "services/stubs/candidate.hpp"
#include "services/stubs/stub.hpp"

namespace hello::server::stubs {

/// The stubs of one loading, and the states of their scenarios. All event loops share it, and only a request
/// that matches a stub in a scenario takes a lock.
class StubSet {
 public:
  /// The lowest priority number wins, and among equals the last in `stubs`, but a vague stub after all
  /// others.
  explicit StubSet(std::vector<Stub> stubs);

  /// The reply of the stub that matches, or null. It moves that stub's scenario on: of several requests that
  /// race for one step, exactly one takes it. Throws as `Candidate::meets` does.
  const Reply* match(Candidate& candidate) const;

  /// Whether a stub's `url` or `urlPath` has this very path.
  bool names_path(std::string_view path) const { return by_path_.contains(path); }

  /// Names the stub that came nearest to matching, and says where the request differs. Empty without stubs.
  std::string explain_miss(Candidate& candidate) const;

 private:
  /// A state is the address of its name in `state_names_`.
  using State = const std::string*;

  struct Entry {
    Stub stub;
    std::atomic<State>* state = nullptr;  ///< Of its scenario.
    State required_state = nullptr;
    State new_state = nullptr;

    bool is_in_required_state() const { return required_state == nullptr || *state == required_state; }
  };
  /// In the order of `entries_`.
  using Entries = std::vector<const Entry*>;

  static std::vector<std::string> differences(const Entry& entry, Candidate& candidate);

  std::vector<Entry> entries_;  ///< The winner first.
  /// Stubs with a plain URL, by its path, so that their number does not matter.
  std::unordered_map<std::string_view, Entries> by_path_;
  Entries patterned_;  ///< All the others.
  std::set<std::string> state_names_;
  std::map<std::string, std::atomic<State>> scenarios_;
  mutable std::mutex states_mutex_;
};

}  // namespace hello::server::stubs
