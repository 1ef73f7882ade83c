// What most source files include, directly or not. The g++ build does without it, and so finds a missing
// include.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <any>
#include <array>
#include <atomic>
#include <bitset>
#include <boost/intrusive/list.hpp>
#include <charconv>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <fstream>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <numeric>
#include <optional>
#include <random>
#include <ranges>
#include <set>
#include <span>
#include <sstream>
#include <string>
#include <thread>
#include <unordered_map>
#include <variant>
#include <vector>

#ifdef PRECOMPILE_GMOCK
#include <gmock/gmock.h>
#endif
