#pragma once

#include <memory>
#include <string>

#include "base/metrics_page.hpp"
#include "collector/sink/sink.hpp"
#include "collector/sink/spool_settings.hpp"

namespace hello::sink {

/// A record is stored once it is synced to the spool's folder. From there a thread delivers the records to
/// another sink, in order and at least once, however long that fails, and after a restart too.
class Spool : public Sink {
 public:
  virtual void add_metrics(MetricsPage& page) const = 0;
};

/// `topic` names what `target` writes to. Every ticket must be patient. Throws a UsageError, or a StartError
/// if the folder is in use.
std::unique_ptr<Spool> open_spool(const SpoolSettings& settings, const std::string& topic,
                                  std::unique_ptr<Sink> target);

}  // namespace hello::sink
