#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/secrets.hpp"
#include "results/step_tallies.hpp"
#include "workloads/request/request_workload.hpp"
#include "workloads/targets/target_list.hpp"

namespace hello::load {
namespace {

std::string_view method_of(const WorkloadSettings& settings, const TargetList::Target& target) {
  if (!target.head->method.empty()) return target.head->method;
  if (!settings.method.empty()) return settings.method;
  return target.body != nullptr || settings.body ? "POST" : "GET";
}

class TargetsWorkload final : public Workload {
 public:
  TargetsWorkload(const WorkloadSettings& settings, const http::Url& url)
      : settings_(settings),
        list_(*settings_.targets),
        url_(url),
        origins_(settings.origins.value_or(Origins(url))),
        expectation_{.statuses = settings.expected_statuses, .body_contains = settings.expected_text} {
    if (settings_.expected_body) expectation_.body = http::Body(*settings_.expected_body);
    common_query_ = url_.query();
    path_prefix_ = url_.path_prefix();
    for (const http::Url& origin : list_.origins()) origin_numbers_.push_back(origins_.add(origin));
    number_steps();
    first_ = settings_.shard.share_before(list_.targets().size());
  }

  std::unique_ptr<User> make_user(std::uint64_t) const override { return std::make_unique<Sender>(*this); }
  bool checks_body() const override { return expectation_.body || !expectation_.body_contains.empty(); }
  UserTraits user_traits() const override { return {.origins = &origins_}; }
  Steps steps() const override { return step_count_ > stats::kMostFullSteps ? Steps::kMany : Steps::kFew; }

  std::vector<std::string> step_names() const override {
    std::vector<std::string> names;
    names.reserve(step_count_);
    for (std::size_t i = 0; i < step_of_target_.size(); ++i) {
      if (step_of_target_[i] == names.size())
        names.push_back(target_step_name(settings_, list_.targets()[i]));
    }
    return names;
  }

 private:
  class Sender final : public User {
   public:
    explicit Sender(const TargetsWorkload& workload) : workload_(workload) {}

    PreparedRequest prepare(std::uint64_t number) override {
      const std::size_t index = workload_.target_of(number);
      const TargetList::Target& target = workload_.list_.targets()[index];
      if (last_ == nullptr || last_->head != target.head ||
          (last_->body == nullptr) != (target.body == nullptr))
        workload_.write_head(target, request_);
      workload_.write_path_and_body(target, request_);
      last_ = &target;
      return {&request_, &workload_.expectation_, workload_.step_of_target_[index],
              workload_.origin_of(target)};
    }

    std::vector<std::string> secrets() const override {
      std::vector<std::string> found;
      if (last_ == nullptr) return found;
      add_query_secrets(last_->path, found);
      if (last_->body != nullptr) add_body_secret(*last_->body, found);
      const http::Headers& headers = last_->head->headers;
      for (std::size_t i = 0; i < headers.size(); ++i) {
        const auto [name, value] = headers[i];
        for (std::string& secret : redact("header", fmt::format("{}: {}", name, value)).secrets)
          found.push_back(std::move(secret));
      }
      return found;
    }

   private:
    const TargetsWorkload& workload_;
    const TargetList::Target* last_ = nullptr;
    http::ClientRequest request_;
  };

  /// Targets with the same name share a step.
  void number_steps() {
    std::unordered_map<std::string, std::uint32_t> steps_by_name(list_.targets().size());
    step_of_target_.reserve(list_.targets().size());
    for (const TargetList::Target& target : list_.targets()) {
      const auto next = static_cast<std::uint32_t>(steps_by_name.size());
      step_of_target_.push_back(
          steps_by_name.try_emplace(target_step_name(settings_, target), next).first->second);
    }
    step_count_ = steps_by_name.size();
  }

  /// Each shard goes through the whole list, from a start of its own. So every shard tests every target, and
  /// a job with as many requests as targets sends each once.
  std::size_t target_of(std::uint64_t number) const {
    return (first_ + settings_.shard.share_of(number)) % step_of_target_.size();
  }

  std::size_t origin_of(const TargetList::Target& target) const {
    return target.head->origin ? origin_numbers_[*target.head->origin] : 0;
  }

  void write_head(const TargetList::Target& target, http::ClientRequest& request) const {
    const http::Headers& own = target.head->headers;
    const http::Headers& common = settings_.headers;
    const std::size_t origin = origin_of(target);
    request.method = method_of(settings_, target);
    request.framing = settings_.framing;
    request.closes_connection = iequals(own.find("Connection").value_or(""), "close");
    request.headers.clear();
    request.headers.add("Host", own.find("Host").value_or(origins_.host_header(origin)));
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (!iequals(own[i].name, "Host") && !(request.closes_connection && iequals(own[i].name, "Connection")))
        request.headers.add(own[i].name, own[i].value);
    }
    for (std::size_t i = 0; i < common.size(); ++i) {
      const auto [name, value] = common[i];
      if (!iequals(name, "Host") && !own.find(name) && (origin == 0 || may_leave_origin(name, value)))
        request.headers.add(name, value);
    }
    if (target.body == nullptr && settings_.body && !request.headers.find("Content-Type"))
      request.headers.add("Content-Type", content_type_);
  }

  void write_path_and_body(const TargetList::Target& target, http::ClientRequest& request) const {
    const bool is_path = !target.head->origin;
    request.target.assign(is_path ? path_prefix_ : "").append(target.path);
    if (is_path) http::add_query(request.target, common_query_);
    request.body = target.body != nullptr ? http::Body(*target.body)
                   : settings_.body       ? http::Body(*settings_.body)
                                          : http::Body();
  }

  const WorkloadSettings settings_;
  const TargetList& list_;
  const http::Url url_;
  Origins origins_;
  std::vector<std::size_t> origin_numbers_;  ///< In `origins_`, of each that the list spells out.
  const std::string_view content_type_ = default_content_type(settings_);
  // The two parts of the command line's URL that each path gets.
  std::string_view path_prefix_;
  std::string_view common_query_;
  Expectation expectation_;
  std::vector<std::uint32_t> step_of_target_;
  std::size_t step_count_ = 0;
  std::uint64_t first_ = 0;
};

}  // namespace

std::string target_step_name(const WorkloadSettings& settings, const TargetList::Target& target) {
  const std::vector<http::Url>& origins = settings.targets->origins();
  const std::string_view method = method_of(settings, target);
  std::string name = method == "GET" ? "" : std::string(method) + " ";
  if (target.head->origin && origins.size() > 1) name += origin_text(origins[*target.head->origin]);
  return name + without_secrets(target.path);
}

std::unique_ptr<Workload> make_targets_workload(const WorkloadSettings& settings,
                                                const http::Target& target) {
  return std::make_unique<TargetsWorkload>(settings, target.settings.url);
}

}  // namespace hello::load
