#pragma once

#include <algorithm>
#include <bitset>
#include <map>

#include "workloads/common/kind.hpp"
#include "workloads/http/response_check.hpp"
#include "workloads/scenario/capture.hpp"
#include "workloads/scenario/json_body.hpp"
#include "workloads/scenario/limits.hpp"
#include "workloads/scenario/values.hpp"

namespace hello::load::scenario {

/// By index into `Scenario::steps`.
using StepSet = std::bitset<2 * kMaxSteps>;

struct HeaderTemplate {
  std::string name;
  Template value;
  bool is_for_target_only = false;  ///< It is the command line's Host, or one of its credentials.
};

/// A pause is drawn evenly from this range.
struct ThinkTime {
  Duration least{};
  Duration most{};
  bool is_bare = false;  ///< `most` was written without a unit, and so was taken for seconds.

  Duration draw(Random& random) const {
    if (least == most) return least;
    return least + Duration(random.below(static_cast<std::uint64_t>((most - least).count()) + 1));
  }
};

/// `500ms` or `1s..3s`. Throws a UsageError.
ThinkTime parse_think_time(std::string_view text);

/// The pause before a user tries its setup again. It doubles and is spread out, so that users who failed
/// together do not come back together.
class Backoff {
 public:
  Duration next(Random& random) {
    using namespace std::chrono_literals;
    longest_ = std::clamp<Duration>(longest_ * 2, 500ms, 8s);
    return ThinkTime{longest_ / 2, longest_}.draw(random);
  }

 private:
  Duration longest_{};
};

struct Retry {
  Duration interval{};
  Duration limit{};  ///< From the first attempt.
  std::optional<StatusSet> while_status;

  /// Whether an answer that failed the step's checks only means "not yet".
  bool allows(const ResponseCheck& response) const {
    if (response.has_expected_status()) return true;
    return while_status ? while_status->contains(response.status())
                        : response.status() < 500 && response.status() != 429;
  }
};

struct Step {
  std::string name;
  std::uint64_t weight = 1;
  ThinkTime think;
  std::optional<Retry> retry;

  std::string method;
  Template target;
  bool target_is_url = false;  ///< It is to be resolved against the previous request.
  std::vector<HeaderTemplate> headers;
  Template body;
  bool sends_file = false;
  http::BodyFraming framing = http::BodyFraming::kUsual;
  bool closes_connection = false;
  std::vector<Template> secret_fields;  ///< The values of form fields with names like `password`.

  /// One, or one for each different value of `status_slot`.
  std::vector<StatusSet> statuses;
  std::optional<std::size_t> status_slot;
  std::map<std::string, std::size_t, std::less<>> status_by_value;
  std::vector<HeaderTemplate> expected_headers;
  std::optional<Template> expected_body;
  Template expected_text;
  std::optional<Regex> expected_pattern;
  std::vector<JsonCheck> json_checks;
  bool checks_body = false;

  std::vector<Capture> captures;
  /// The later steps whose `url` is known in full once this step has captured.
  std::vector<std::size_t> completes_urls;
  StepSet needs;         ///< The steps whose captures it uses.
  bool is_fixed = true;  ///< Its request and its expectation are the same every time.
};

struct Scenario {
  bool is_mix = false;
  bool keeps_cookies = false;
  bool renews_cookies = false;  ///< Each round starts with only those that setup left.
  bool follows_redirects = false;
  Origins origins;  ///< Those of the command line, and those that a `url` spells out.
  std::vector<Source> sources;
  std::vector<Slot> slots;
  std::vector<Step> steps;  ///< Those of `setup`, then those of a round.
  std::size_t setup_size = 0;
  bool has_urls = false;
  std::string first_target;  ///< The command line's path and query, for resolving a first `url`.
};

/// What reading a scenario needs from outside its text.
struct ReadContext {
  http::Url url;
  std::optional<Origins> origins;  ///< If empty, only that of `url`.
  Demand demand;
  /// The bytes of a file that the scenario names. Throws a UsageError.
  std::function<std::string(const std::string& name)> read_file;
  /// Null for a variable that is not set.
  std::function<const char*(const char* name)> environment;
};

/// `text` is UTF-8. Every step gets the headers of `common` that it does not set, and every `path` its target
/// as a prefix. Throws a UsageError that names the place, the line and the fix.
Scenario read_scenario(std::string_view text, const http::ClientRequest& common,
                       const ReadContext& context = {});

/// Adds what a scenario sends and checks. Its comments, layout and description do not count.
void digest_scenario(std::string_view text, InputDigest& digest);

/// Adds the files that a scenario sends, and the columns that it uses of its CSV files.
void digest_scenario_files(const Scenario& scenario, InputDigest& digest);

}  // namespace hello::load::scenario
