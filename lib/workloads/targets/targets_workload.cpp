#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/secrets.hpp"
#include "results/step_tallies.hpp"
#include "workloads/common/http_workload.hpp"
#include "workloads/targets/target_list.hpp"

namespace hello::load {
namespace {

constexpr TextFlag kTargets{{"targets", "File of URLs or paths, or of vegeta's targets, to send in turn.", "",
                             Option::kFile | Option::kOnce}};
constexpr std::size_t kLargestTargetsFile = 512 * kMiB;

/// Adds what the targets send. The file's layout and comments do not count, nor which server it names.
void digest_targets(const TargetList& list, InputDigest& digest) {
  std::string requests;
  for (const TargetList::Target& target : list.targets()) {
    requests.append(target.head->method).append(" ").append(target.path).append("\n");
    requests.append(target.head->headers.lines());
    if (target.body != nullptr) requests.append(std::to_string(target.body->size())).append("\n");
  }
  digest.add("targets", requests);
  std::string bodies;
  for (const std::string& body : list.bodies()) bodies.append(body).append("\n");
  digest.add("bodies", bodies);
}

void check_origins(const TargetList& list, const http::Url& url, const std::string& file) {
  const auto is_url = [&](const http::Url& origin) { return same_origin(origin, url); };
  const auto is_path = [](const TargetList::Target& target) { return !target.head->origin; };
  // The user may have meant to send the list to another server than the one that it names.
  if (std::ranges::none_of(list.origins(), is_url) && std::ranges::none_of(list.targets(), is_path)) {
    throw UsageError(fmt::format(
        "the command line names {}, but the targets in {} are on {}; name no server, or write paths in the "
        "file",
        printable(url.authority()), printable(file), printable(origin_text(list.origins().front()))));
  }
}

std::unique_ptr<const TargetList> plan_list(Planning& planning) {
  const std::string path = planning.arguments[kTargets];
  auto list = read_targets(read_text_file(path, kLargestTargetsFile), path);
  if (planning.named == Planning::Named::kNothing && !list->origins().empty())
    planning.aim_at(list->origins().front());
  check_origins(*list, planning.basis.url, path);
  digest_targets(*list, planning.digest);
  for (const TargetList::Target& target : list->targets()) {
    for (const auto [name, value] : target.head->headers) planning.note_header(name, value);
  }
  return list;
}

class TargetsWorkload final : public HttpWorkload {
 public:
  TargetsWorkload(Planning& planning, std::unique_ptr<const TargetList> list)
      : HttpWorkload(planning), list_(std::move(list)), shard_(planning.load.shard) {
    for (const http::Url& origin : list_->origins()) origin_numbers_.push_back(basis_.origins.add(origin));
    number_steps();
    traits.steps = step_count_ > stats::kMostFullSteps ? Steps::kMany : Steps::kFew;
    traits.has_fixed_steps = false;
  }

  std::unique_ptr<User> make_user(UserPlace) const override { return std::make_unique<ListUser>(*this); }

  std::vector<std::string> step_names() const override {
    std::vector<std::string> names;
    names.reserve(step_count_);
    for (std::size_t i = 0; i < step_of_target_.size(); ++i) {
      if (step_of_target_[i] == names.size()) names.push_back(step_name(list_->targets()[i]));
    }
    return names;
  }

 private:
  class ListUser final : public RequestUser<> {
   public:
    explicit ListUser(const TargetsWorkload& workload) : RequestUser(workload.basis_), workload_(workload) {}

    PreparedRequest prepare(std::uint64_t number) override {
      const std::size_t index = workload_.target_of(number);
      const TargetList::Target& target = workload_.list_->targets()[index];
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
      add_header_secrets(last_->head->headers, found);
      return found;
    }

   private:
    const TargetsWorkload& workload_;
    const TargetList::Target* last_ = nullptr;
    http::ClientRequest request_;
  };

  std::string_view method_of(const TargetList::Target& target) const {
    if (!target.head->method.empty()) return target.head->method;
    if (!basis_.method.empty()) return basis_.method;
    return target.body != nullptr || body_.bytes ? "POST" : "GET";
  }

  /// Its path, with the method unless that is GET, and with the origin if the list has several.
  std::string step_name(const TargetList::Target& target) const {
    const std::vector<http::Url>& origins = list_->origins();
    const std::string_view method = method_of(target);
    std::string name = method == "GET" ? "" : std::string(method) + " ";
    if (target.head->origin && origins.size() > 1) name += origin_text(origins[*target.head->origin]);
    return name + without_secrets(target.path);
  }

  /// Targets with the same name share a step.
  void number_steps() {
    std::unordered_map<std::string, std::uint32_t> steps_by_name(list_->targets().size());
    step_of_target_.reserve(list_->targets().size());
    for (const TargetList::Target& target : list_->targets()) {
      const auto next = static_cast<std::uint32_t>(steps_by_name.size());
      step_of_target_.push_back(steps_by_name.try_emplace(step_name(target), next).first->second);
    }
    step_count_ = steps_by_name.size();
  }

  /// Each shard goes through the whole list, from a start of its own. So every shard tests every target, and
  /// a job with as many requests as targets sends each once.
  std::size_t target_of(std::uint64_t number) const {
    return (first_ + shard_.share_of(number)) % step_of_target_.size();
  }

  std::size_t origin_of(const TargetList::Target& target) const {
    return target.head->origin ? origin_numbers_[*target.head->origin] : 0;
  }

  void write_head(const TargetList::Target& target, http::ClientRequest& request) const {
    const http::Headers& own = target.head->headers;
    const http::Headers& common = basis_.headers;
    const std::size_t origin = origin_of(target);
    request.method = method_of(target);
    request.framing = basis_.framing;
    request.closes_connection = iequals(own.find("Connection").value_or(""), "close");
    request.headers.clear();
    request.headers.add("Host", own.find("Host").value_or(basis_.origins.host_header(origin)));
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (!iequals(own[i].name, "Host") && !(request.closes_connection && iequals(own[i].name, "Connection")))
        request.headers.add(own[i].name, own[i].value);
    }
    for (std::size_t i = 0; i < common.size(); ++i) {
      const auto [name, value] = common[i];
      if (!iequals(name, "Host") && !own.find(name) && (origin == 0 || may_leave_origin(name, value)))
        request.headers.add(name, value);
    }
    if (target.body == nullptr && body_.bytes && !request.headers.find("Content-Type"))
      request.headers.add("Content-Type", content_type_);
  }

  void write_path_and_body(const TargetList::Target& target, http::ClientRequest& request) const {
    const bool is_path = !target.head->origin;
    request.target.assign(is_path ? path_prefix_ : "").append(target.path);
    if (is_path) http::add_query(request.target, common_query_);
    request.body = target.body != nullptr ? http::Body(*target.body) : body_.view();
  }

  const std::unique_ptr<const TargetList> list_;
  const Shard shard_;
  std::vector<std::size_t> origin_numbers_;  ///< In the basis's `origins`, of each that the list spells out.
  const std::string_view content_type_ = body_.content_type();
  // The two parts of the command line's URL that each path gets.
  const std::string_view path_prefix_ = basis_.url.path_prefix();
  const std::string_view common_query_ = basis_.url.query();
  const Expectation expectation_ = checks_.expectation();
  std::vector<std::uint32_t> step_of_target_;
  std::size_t step_count_ = 0;
  const std::uint64_t first_ = shard_.share_before(list_->targets().size());
};

std::unique_ptr<Workload> make_targets_workload(Planning& planning) {
  auto list = for_flag(kTargets.name, [&] { return plan_list(planning); });
  return std::make_unique<TargetsWorkload>(planning, std::move(list));
}

}  // namespace

/// Sends the requests of a file in turn.
WorkloadKind targets_workload() {
  return {"targets", make_targets_workload, http_and_body_flags({kTargets}), {kTargets}, /*needs_file=*/true};
}

}  // namespace hello::load
