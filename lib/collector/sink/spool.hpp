#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/metrics_page.hpp"
#include "collector/sink/sink.hpp"
#include "collector/sink/spool_settings.hpp"

namespace hello::sink {

/// A record is stored once it is synced to the spool's folder. From there a thread delivers the records to
/// another sink, in order and at least once, however long that fails, and after a restart too.
class Spool : public Sink {
 public:
  /// What is submitted with this first character is a draft: it becomes a record only when its turn comes.
  static constexpr char kDraftMark = '?';

  /// Gives a draft's record, an empty text to drop it, or nothing to be asked again later.
  using Finisher = std::function<std::optional<std::string>(std::string_view key, std::string_view draft)>;

  /// Drafts wait until this is called, once. `finisher` runs on the spool's thread until `close` returns.
  virtual void finish_drafts_with(Finisher finisher) = 0;

  /// Why the other sink takes no records, or empty. `status` is only that of the folder.
  virtual std::string delivery_problem() const = 0;

  virtual void add_metrics(MetricsPage& page) const = 0;
};

/// `topic` names what `target` writes to. Every ticket must be patient. Throws a UsageError, or a StartError
/// if the folder is in use.
std::unique_ptr<Spool> open_spool(const SpoolSettings& settings, const std::string& topic,
                                  std::unique_ptr<Sink> target);

}  // namespace hello::sink
