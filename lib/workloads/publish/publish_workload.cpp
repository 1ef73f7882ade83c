#include <fmt/format.h>

#include <atomic>

#include "base/units.hpp"
#include "cli/flag_values.hpp"
#include "engine/workload.hpp"
#include "http/client/fetch.hpp"
#include "notif/capabilities.hpp"
#include "notif/generator.hpp"
#include "notif/notification.hpp"

namespace hello::load {
namespace {

using notif::Encoding;

/// Unlike an echo's payload, a notification changes at its start, so each request in flight holds a copy.
constexpr std::uint64_t kMostHeld = 4096 * kMiB;

/// The URL's path is the prefix, unless someone has pasted the whole endpoint.
http::Url resource(http::Url url, std::string_view path) {
  std::string_view prefix = url.path_prefix();
  if (prefix.ends_with(notif::kRelayPath)) prefix.remove_suffix(notif::kRelayPath.size());
  url.set_path(fmt::format("{}{}", prefix, path));
  return url;
}

Encoding discover(const WorkloadSettings& settings, const http::Target& target) {
  http::ClientRequest request =
      base_request(settings, resource(target.settings.url, notif::kCapabilitiesPath), "GET", "");
  request.method = "GET";
  // Some receivers compare the whole header with one media type.
  if (!request.headers.find("Accept")) request.headers.add("Accept", notif::MediaType{}.name());
  const http::FetchedResponse response = http::Fetcher(target, kMiB).fetch(request);

  const auto failure = [&](std::string_view cause, std::string_view advice) {
    return StartError(fmt::format("GET {} {}. {}", http::path_of(request.target), cause, advice));
  };
  constexpr std::string_view kSkipIt =
      "Check the URL's path, or skip discovery with --encoding=json, xml or cbor.";
  if (response.status == 400 && !target.settings.url.tls)
    throw failure("answered 400", fmt::format("If the port speaks HTTPS, write https://. {}", kSkipIt));
  if (response.status / 100 != 2) {
    throw failure(fmt::format("answered {}", response.status), response.status == 401 ? "Check --user."
                                                               : response.status == 403
                                                                   ? "Check --client_cert and --user."
                                                                   : kSkipIt);
  }
  try {
    const notif::EncodingSet listed = notif::read_capabilities(response.body);
    for (const Encoding encoding : notif::kEncodings) {
      if (listed.has(encoding)) return encoding;
    }
  } catch (const notif::Refusal& refusal) {
    throw failure(fmt::format("gave no capabilities document ({})", refusal.what()), kSkipIt);
  }
  throw failure("lists none of JSON, XML and CBOR", kSkipIt);
}

Encoding encoding_of_body(const WorkloadSettings& settings) {
  if (settings.payload_size) {
    throw UsageError(
        "--payload_size and --body or --body_file contradict each other: a given body is sent unchanged");
  }
  const std::optional<Encoding> named = notif::encoding_of_file(settings.body_file);
  if (named && settings.encoding && named != settings.encoding) {
    throw UsageError(
        "--encoding and the extension of --body_file contradict each other: a file is sent unchanged");
  }
  if (!named && !settings.encoding) {
    throw UsageError("--encoding is needed for a body, unless --body_file ends in .json, .xml or .cbor");
  }
  return named ? *named : *settings.encoding;
}

Encoding choose_encoding(const WorkloadSettings& settings, const http::Target& target) {
  if (settings.body) return encoding_of_body(settings);
  // Bad usage is reported before anything is sent.
  for_flag("payload_size", [&] { return notif::Generator(Encoding::kJson, settings.payload_size); });
  return settings.encoding ? *settings.encoding : discover(settings, target);
}

class PublishWorkload final : public Workload {
 public:
  PublishWorkload(const WorkloadSettings& settings, const http::Url& url, Encoding encoding)
      : settings_(settings),
        encoding_(encoding),
        generator_(encoding, settings.payload_size),
        request_(base_request(settings, resource(url, notif::kRelayPath), "POST",
                              notif::MediaType{encoding}.name())),
        expectation_{.statuses = settings.expected_statuses, .body_contains = settings.expected_text} {
    if (settings_.expected_body) expectation_.body = http::Body(*settings_.expected_body);
    if (settings_.body) {
      request_.body = http::Body(*settings_.body);
    } else {
      generated_size_ = notif::Generator(generator_).next({}, 1).size();
    }
  }

  std::unique_ptr<User> make_user(std::uint64_t) const override {
    if (held_ + generated_size_ > kMostHeld) {
      throw UsageError(
          fmt::format("--payload_size: the notifications in flight would take more than the limit of {}; "
                      "make them smaller, or use fewer connections",
                      format_size(kMostHeld)));
    }
    return std::make_unique<Publications>(*this);
  }

  bool checks_body() const override { return expectation_.body || !expectation_.body_contains.empty(); }

  void describe(stats::Config& config) const override {
    config["encoding"] = std::string(notif::name_of(encoding_));
    if (settings_.payload_size) config["payload_size"] = static_cast<std::int64_t>(*settings_.payload_size);
  }

 private:
  class Publications final : public User {
   public:
    explicit Publications(const PublishWorkload& workload)
        : workload_(workload), generator_(workload.generator_), request_(workload.request_) {
      workload_.held_ += workload_.generated_size_;
    }
    ~Publications() override { workload_.held_ -= workload_.generated_size_; }

    PreparedRequest prepare(std::uint64_t number) override {
      if (!workload_.settings_.body) {
        request_.body = http::Body(generator_.next(std::chrono::system_clock::now(), number + 1));
      }
      return {&request_, &workload_.expectation_};
    }

   private:
    const PublishWorkload& workload_;
    notif::Generator generator_;
    http::ClientRequest request_;
  };

  WorkloadSettings settings_;
  Encoding encoding_;
  notif::Generator generator_;
  http::ClientRequest request_;
  Expectation expectation_;
  std::uint64_t generated_size_ = 0;
  mutable std::atomic<std::uint64_t> held_ = 0;
};

}  // namespace

/// Posts https-notif notifications, after asking for the capabilities if the encoding is left open.
std::unique_ptr<Workload> make_publish_workload(const WorkloadSettings& settings,
                                                const http::Target& target) {
  return std::make_unique<PublishWorkload>(settings, target.settings.url, choose_encoding(settings, target));
}

}  // namespace hello::load
