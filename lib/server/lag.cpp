#include "server/lag.hpp"

#include "base/flag_values.hpp"
#include "base/units.hpp"

namespace hello::server {

Duration parse_mean_lag(std::string_view text) {
  const Duration lag = parse_lag(text);
  if (lag > Lag::kLongest) throw UsageError("the limit is one hour");
  return lag;
}

Lag::Distribution parse_lag_distribution(std::string_view text) {
  return static_cast<Lag::Distribution>(parse_choice(text, {"fixed", "uniform", "exponential"}));
}

}  // namespace hello::server
