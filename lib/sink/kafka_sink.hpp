#pragma once

#include <memory>

#include "sink/sink.hpp"

namespace hello::sink {

/// Settles each record from the broker's delivery report. Throws a UsageError for a bad property, and in a
/// build without librdkafka.
std::unique_ptr<Sink> make_kafka_sink(const Settings& settings);

}  // namespace hello::sink
