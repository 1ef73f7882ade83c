#include "http/date.hpp"

#include <ctime>
#include <iomanip>
#include <locale>
#include <sstream>

namespace hello::http {

std::string current_date() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  gmtime_r(&now, &parts);
  std::ostringstream text;
  text.imbue(std::locale::classic());  // A program that embeds the server may have set another.
  text << std::put_time(&parts, "%a, %d %b %Y %H:%M:%S GMT");
  return text.str();
}

}  // namespace hello::http
