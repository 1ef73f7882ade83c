#include "collector/draft.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>

#include "base/text.hpp"
#include "collector/record_maker.hpp"

namespace hello::server {
namespace {

/// The arrival refers to `peer`, `draft` and `body`, which this fills.
Arrival read_draft(std::string_view peer, std::string_view draft, std::string& body) {
  draft.remove_prefix(1);
  const auto number = [&] { return to_unsigned(take_until(draft, ' ')).value_or(0); };
  Arrival arrival{.peer = peer};
  arrival.received = WallTime(std::chrono::microseconds(number()));
  arrival.peer_port = static_cast<std::uint16_t>(number());
  arrival.udp = {static_cast<std::uint32_t>(number()), static_cast<std::uint32_t>(number())};
  arrival.content = {.type = {notif::kEncodings[number() % notif::kEncodings.size()]}};
  const bool was_decoded = number() != 0;
  arrival.body = body = from_base64(take_until(draft, ' ')).value_or("");
  if (was_decoded) arrival.subscription = draft;
  return arrival;
}

class DraftFinisher {
 public:
  explicit DraftFinisher(const CollectorContext& context)
      : context_(context), maker_(context, context.memory, /*is_for_udp=*/true, /*is_on_loop=*/false) {}

  std::optional<std::string> finish(std::string_view peer, std::string_view draft) {
    if (context_.yang != nullptr && context_.yang->find(peer, /*waits=*/false).is_pending)
      return std::nullopt;
    std::string body;
    const Arrival arrival = read_draft(peer, draft, body);
    const std::shared_ptr<Device> device = context_.devices.find(peer, Clock::now());
    RecordMaker::Verdict verdict;
    std::string record;
    maker_.make(arrival, *device, verdict, [&](std::string_view made) {
      record = made;
      return sink::Outcome::kStored;
    });
    context_.memory.give(verdict.record_size);
    context_.memory.settle();
    if (verdict.outcome == Outcome::kUnavailable) return std::nullopt;
    count_notification(context_.counters, arrival.encoding(), verdict.outcome);
    if (verdict.outcome != Outcome::kAccepted) {
      ++device->invalid;
      context_.refusals.note(
          {"UDP-Notif", peer, kOutcomeNames[static_cast<std::size_t>(verdict.outcome)], verdict.cause},
          Clock::now());
    }
    return record;
  }

 private:
  const CollectorContext context_;
  RecordMaker maker_;
};

}  // namespace

std::string write_draft(std::string_view body, const notif::Reception& reception, bool is_decoded) {
  const auto time = std::chrono::floor<std::chrono::microseconds>(reception.time.time_since_epoch());
  const notif::MessageIds ids = reception.udp.value();
  return fmt::format("{}{} {} {} {} {} {:d} {} {}", sink::Spool::kDraftMark, time.count(),
                     reception.peer_port, ids.publisher, ids.message,
                     static_cast<int>(reception.encoding.value()), is_decoded, to_base64(body),
                     reception.subscription);
}

sink::Spool::Finisher make_draft_finisher(const CollectorContext& context) {
  return [finisher = std::make_shared<DraftFinisher>(context)](
             std::string_view peer, std::string_view draft) { return finisher->finish(peer, draft); };
}

}  // namespace hello::server
