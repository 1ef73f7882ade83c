#include "support/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

#include "base/files.hpp"
#include "base/text.hpp"

namespace hello::e2e {

Arguments operator+(Arguments front, const Arguments& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

TempFolder::TempFolder() : path_(testing::TempDir() + "hello-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempFolder::write(const std::string& name, std::string_view content) const {
  std::ofstream(path(name), std::ios::binary) << content;
  return path(name);
}

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "exit status " << outcome.status << "\n"
                << outcome.out.substr(0, 3000) << outcome.err.substr(0, 6000);
}

Process::Process(const Arguments& command, std::string_view input) {
  const std::string streams[] = {files_.write("in", input), files_.write("out", ""), files_.write("err", "")};
  const std::string program =
      command[0].find('/') == std::string::npos ? find_program(command[0]) : command[0];
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("cannot fork");
  setpgid(pid_, pid_);
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int fd = 0; fd < 3; ++fd)
    dup2(open(streams[fd].c_str(), fd == 0 ? O_RDONLY : O_WRONLY | O_APPEND), fd);
  close_range(3, ~0U, 0);
  execv(program.c_str(), words.data());
  _exit(127);
}

Process::~Process() {
  if (!running()) return;
  kill(-pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool Process::running() {
  int status = 0;
  if (!status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !status_;
}

void Process::signal(int number) {
  if (running()) kill(pid_, number);
}

Outcome Process::wait(Duration limit) {
  if (!eventually([this] { return !running(); }, limit))
    throw std::runtime_error("a process did not end: " + err());
  Outcome outcome{*status_, out(), err()};
  // A sanitizer's exit status could pass for one that the test expects.
  if (outcome.err.find("Sanitizer") != std::string::npos ||
      outcome.err.find(": runtime error:") != std::string::npos) {
    ADD_FAILURE() << outcome;
  }
  return outcome;
}

std::string Process::out() const {
  return read_file(files_.path("out"), 1024 * kMiB);
}

std::string Process::err() const {
  return read_file(files_.path("err"));
}

Outcome run(const Arguments& command, std::string_view input) {
  return Process(command, input).wait();
}

bool eventually(const std::function<bool()>& condition, Duration limit) {
  const TimePoint deadline = Clock::now() + limit;
  for (Duration pause = 1ms; !condition(); pause = std::min<Duration>(pause + 500us, 50ms)) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

double time_of(const std::function<void()>& action) {
  const TimePoint start = Clock::now();
  action();
  return to_seconds(Clock::now() - start);
}

std::string find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  const std::string folders = std::string(path == nullptr ? "" : path) + ":/usr/sbin:/sbin";
  for (const std::string_view folder : split(folders, ':')) {
    std::string candidate = std::string(folder) + "/" + name;
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return "";
}

std::string build_path(const std::string& relative) {
  const char* other = std::getenv("HELLO_BUILD");
  const std::filesystem::path own = std::filesystem::canonical("/proc/self/exe").parent_path() / "../..";
  return std::filesystem::canonical(other != nullptr ? other : own) / relative;
}

std::string build_setting(const std::string& name) {
  std::ifstream cache(build_path("CMakeCache.txt"));
  for (std::string line; std::getline(cache, line);) {
    if (line.starts_with(name + ":")) return line.substr(line.find('=') + 1);
  }
  throw std::runtime_error("the build has no setting " + name);
}

std::string hello_program() {
  return build_path("hello/hello");
}

std::string performance_program() {
  return build_path("test/performance");
}

std::string source_path(const std::string& relative) {
  return HELLO_SOURCE_DIR "/" + relative;
}

}  // namespace hello::e2e
