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

  /// What to warn of if that librdkafka, as `rd_kafka_version` numbers it, may be unable to log in. Otherwise
  /// empty.
  std::string login_warning(int library_version) const;

 private:
  std::vector<Property> properties_;
};

/// librdkafka ignores whatever follows a number's digits, so it reads `5s` as 5. Throws a UsageError if
/// `understood`, the value as librdkafka holds it, is another number than the one that `property` means.
void check_number(const KafkaProperties::Property& property, const std::string& understood);

}  // namespace hello::sink
