#include "collector/udp_notif/receiver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

namespace hello::server::udp_notif {
namespace {

constexpr std::size_t kRecentDigests = 16'384;

static_assert(std::equal(kOutcomeNames.begin(), kOutcomeNames.end(), kDatagramOutcomeNames.begin()));

DatagramOutcome for_datagrams(Outcome outcome) {
  return static_cast<DatagramOutcome>(outcome);
}

/// Empty if the message can be read.
std::string why_unreadable(const Format& format) {
  if (format.unknown_option)
    return fmt::format("its header has the unknown option {}", *format.unknown_option);
  if (format.encoding()) return {};
  return fmt::format("its {}media type {} is not JSON, XML or CBOR", format.media_type > 15 ? "private " : "",
                     format.media_type & 15);
}

std::string describe_part(const Message& message, std::string_view reason) {
  return fmt::format("message {} of publisher {} was given up after {} of its segments, since {}",
                     message.key.message_id, message.key.publisher_id, message.datagrams, reason);
}

}  // namespace

Receiver::Receiver(const CollectorContext& context, Figures& figures)
    : context_(context),
      settings_(context.settings.udp.value()),
      figures_(figures),
      memory_(context.memory),
      reassembler_(
          {.message_size = context.limits.max_body_size, .memory_size = context.limits.max_buffered_size / 4},
          [this](const Message& message) { on_message(message); }),
      gaps_([this](const Address& address, std::uint32_t publisher_id, std::uint64_t count) {
        on_missed(address, publisher_id, count);
      }),
      recent_digests_(kRecentDigests),
      intake_(context, Intake::Transport::kUdp, [this](const Receipt& receipt) { on_receipt(receipt); }) {}

void Receiver::take(const Source& source, std::string_view bytes, TimePoint now) {
  now_ = now;
  const auto has_source = [&](const Network& network) { return network.contains(source.address); };
  if (!settings_.allowed.empty() &&
      std::none_of(settings_.allowed.begin(), settings_.allowed.end(), has_source))
    return lose(source.address, DatagramOutcome::kForbidden, 1, "the address is not in --udp_allow");
  Datagram datagram{.rest = bytes};
  do {
    if (const std::string_view problem = parse_datagram(datagram.rest, datagram); !problem.empty())
      return lose(source.address, DatagramOutcome::kMalformed, 1, problem);
    reassembler_.add(source, datagram, now);
  } while (!datagram.rest.empty());
}

void Receiver::tick(TimePoint now) {
  now_ = now;
  reassembler_.expire(now);
  TimePoint noted_until = std::min(now, reassembler_.oldest());
  for (const Pending& pending : pending_) noted_until = std::min(noted_until, pending.began);
  gaps_.settle(noted_until);
  memory_.set(reassembler_.memory_size() + pending_.size() * sizeof(Pending));
  context_.memory.settle();
}

void Receiver::give_up() {
  reassembler_.expire(kNever);
  for (Pending& pending : pending_) {
    if (pending.uncounted_datagrams == 0) continue;
    lose(pending.address, DatagramOutcome::kUnavailable, std::exchange(pending.uncounted_datagrams, 0),
         "it was not stored within --drain_timeout");
    pending.sighting.is_identified = false;
  }
  note_finished();
  gaps_.settle(kNever);
}

void Receiver::on_message(const Message& message) {
  if (message.state == Message::State::kDuplicate)
    return figures_.count(DatagramOutcome::kDuplicate, message.datagrams);
  const MessageKey& key = message.key;
  Pending& pending = pending_.emplace_back();
  pending = {key.source.address,
             key.publisher_id,
             {.id = key.message_id, .port = key.source.port, .is_identified = false, .time = now_},
             message.began};
  if (message.state == Message::State::kWhole) {
    submit(message, pending);
  } else if (message.state == Message::State::kTooLarge) {
    refuse(message, Outcome::kTooLarge,
           fmt::format("the message is over the limit of {} (--max_body_size)",
                       format_size(context_.limits.max_body_size)));
  } else {
    const bool is_evicted = message.state == Message::State::kEvicted;
    figures_.incomplete_messages.add();
    ++context_.devices.find(text_of(key.source.address), now_)->missed;
    lose(key.source.address, is_evicted ? DatagramOutcome::kEvicted : DatagramOutcome::kIncomplete,
         message.datagrams,
         describe_part(message, is_evicted ? "unfinished messages fill a quarter of --max_buffered_size"
                                           : "the rest did not come"));
  }
  note_finished();
}

void Receiver::submit(const Message& message, Pending& pending) {
  const auto encoding = message.format.encoding();
  if (encoding && !context_.settings.encodings.has(*encoding))
    return refuse(message, Outcome::kUnsupported,
                  fmt::format("--encodings leaves out {}", notif::name_of(*encoding)));
  pending.sighting.is_identified = !may_be_repeat(message);
  pending.uncounted_datagrams = message.datagrams;
  intake_.submit({.body = message.body,
                  .content = encoding ? std::optional(notif::ContentType{.type = {*encoding}}) : std::nullopt,
                  .unreadable = why_unreadable(message.format),
                  .peer = text_of(pending.address),
                  .peer_port = message.key.source.port,
                  .udp = notif::MessageIds{message.key.publisher_id, message.key.message_id},
                  .tag = &pending});
}

void Receiver::on_receipt(const Receipt& receipt) {
  Pending& pending = *static_cast<Pending*>(receipt.tag);
  pending.sighting.is_identified = pending.sighting.is_identified && receipt.is_decoded;
  pending.sighting.subscription = receipt.subscription_id;
  const std::size_t datagrams = std::exchange(pending.uncounted_datagrams, 0);
  if (receipt.is_stored()) {
    figures_.count(for_datagrams(receipt.outcome), datagrams);
  } else {
    lose(pending.address, for_datagrams(receipt.outcome), datagrams, receipt.cause);
  }
  note_finished();
}

void Receiver::on_missed(const Address& address, std::uint32_t publisher_id, std::uint64_t count) {
  figures_.missed_messages.add(count);
  context_.devices.find(text_of(address), now_)->missed += count;
  context_.refusals.note(
      {"UDP-Notif", text_of(address), "missed",
       fmt::format("the message ids of publisher {} passed over {}", publisher_id, format_count(count))},
      now_);
}

void Receiver::refuse(const Message& message, Outcome outcome, std::string_view cause) {
  const auto encoding = message.format.encoding();
  count_notification(context_.counters, encoding, outcome);
  context_.devices.find(text_of(message.key.source.address), now_)->count(/*is_invalid=*/true, now_);
  lose(message.key.source.address, for_datagrams(outcome), message.datagrams, cause);
}

void Receiver::lose(const Address& address, DatagramOutcome outcome, std::size_t datagrams,
                    std::string_view cause) {
  figures_.count(outcome, datagrams);
  context_.refusals.note(
      {"UDP-Notif", text_of(address), kDatagramOutcomeNames[static_cast<std::size_t>(outcome)], cause}, now_);
}

void Receiver::note_finished() {
  for (; !pending_.empty() && pending_.front().uncounted_datagrams == 0; pending_.pop_front())
    gaps_.note(pending_.front().address, pending_.front().publisher_id, pending_.front().sighting);
}

/// A datagram that the network delivered twice must not look like a restart of the device's counter.
bool Receiver::may_be_repeat(const Message& message) {
  if (message.datagrams > 1) return false;  // The reassembler has dropped those.
  const MessageKey& key = message.key;
  std::uint64_t digest = std::hash<std::string_view>()(message.body);
  for (const std::uint64_t part :
       {key.source.address.high, key.source.address.low,
        std::uint64_t{key.source.port} << 32 | key.publisher_id, std::uint64_t{key.message_id}}) {
    digest = (digest ^ part) * 0x9e3779b97f4a7c15;
  }
  return std::exchange(recent_digests_[(digest >> 32) % kRecentDigests], digest) == digest;
}

const std::string& Receiver::text_of(const Address& address) {
  if (std::exchange(last_address_, address) != address) last_address_text_ = address.text();
  return last_address_text_;
}

}  // namespace hello::server::udp_notif
