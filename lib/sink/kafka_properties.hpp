#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hello::sink {

/// The settings in a librdkafka properties file.
class KafkaProperties {
 public:
  struct Property {
    std::string name;
    std::string value;
    std::string origin;  ///< The file and line.
  };

  /// An empty path gives no properties. Throws a UsageError, also for a setting that would let a notification
  /// be acknowledged before it is safe. No message quotes a line.
  explicit KafkaProperties(const std::string& path);

  const std::vector<Property>& all() const { return properties_; }

  /// A message of librdkafka's as a printable line, with every secret in the file blanked out.
  std::string redact(std::string_view message) const;

 private:
  std::vector<Property> properties_;
};

}  // namespace hello::sink
