#include "util/process.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "util/error.h"
#include "util/files.h"
#include "util/text.h"

namespace tidemark {
namespace {

volatile std::sig_atomic_t deferred_signal = 0;

// Omits systemd's variables, with which a hook could send notifications as the daemon.
std::vector<std::string> create_child_environment(const std::map<std::string, std::string>& overrides) {
  std::vector<std::string> variables;
  for (char* const* variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text = *variable;
    const std::string name(text.substr(0, text.find('=')));
    if (name != "NOTIFY_SOCKET" && !name.starts_with("WATCHDOG_") && !overrides.contains(name))
      variables.emplace_back(text);
  }
  for (const auto& [name, value] : overrides) variables.push_back(fmt::format("{}={}", name, value));
  return variables;
}

std::vector<char*> create_pointer_array(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

int start_process(Command command, const std::array<int, 3>& streams, bool has_own_group, pid_t& child) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (int stream = 0; const int source : streams) posix_spawn_file_actions_adddup2(&files, source, stream++);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  if (!command.directory.empty()) posix_spawn_file_actions_addchdir_np(&files, command.directory.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | (has_own_group ? POSIX_SPAWN_SETPGROUP : 0));
  auto variables = create_child_environment(command.variables);
  const int error =
      posix_spawnp(&child, command.arguments[0].c_str(), &files, &attributes,
                   create_pointer_array(command.arguments).data(), create_pointer_array(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

std::string read_captured_stream(const FileDescriptor& file) {
  std::string text(static_cast<std::size_t>(lseek(file.get(), 0, SEEK_END)), '\0');
  if (pread(file.get(), text.data(), text.size(), 0) != std::ssize(text))
    throw Error("cannot read a program's output: {}", describe_errno());
  return text;
}

void throw_if_signaled() {
  if (deferred_signal == 0) return;
  deferred_signal = 0;
  throw Interruption();
}

}  // namespace

int spawn(std::vector<std::string> arguments, const std::array<int, 3>& streams, pid_t& child) {
  return start_process({.arguments = std::move(arguments)}, streams, true, child);
}

ProcessResult run_process(const Command& command) {
  throw_if_signaled();
  // Files rather than pipes, so that neither side can block the other.
  const FileDescriptor input(memfd_create("input", MFD_CLOEXEC));
  const FileDescriptor output(memfd_create("output", MFD_CLOEXEC));
  const FileDescriptor errors(memfd_create("errors", MFD_CLOEXEC));
  if (pwrite(input.get(), command.input.data(), command.input.size(), 0) != std::ssize(command.input))
    throw Error("cannot pass input to {}: {}", command.arguments[0], describe_errno());
  const auto streams = command.shows_output ? std::array{input.get(), STDERR_FILENO, STDERR_FILENO}
                                            : std::array{input.get(), output.get(), errors.get()};
  pid_t child = 0;
  if (const int error = start_process(command, streams, false, child))
    return {k_command_not_found, "", fmt::format("{}: {}", command.arguments[0], describe_errno(error))};
  int status = 0;
  while (waitpid(child, &status, 0) != child) {
    if (errno != EINTR) throw Error("cannot wait for {}: {}", command.arguments[0], describe_errno());
    if (deferred_signal != 0) kill(child, deferred_signal);
  }
  throw_if_signaled();
  constexpr int k_signal_offset = 128;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : k_signal_offset + WTERMSIG(status), read_captured_stream(output),
          read_captured_stream(errors)};
}

void throw_process_error(const ProcessResult& result, std::string_view action) {
  constexpr std::size_t k_max_message_bytes = 1000;
  std::string message(truncate_utf8(trim(result.errors), k_max_message_bytes));
  std::ranges::replace(message, '\n', ' ');
  throw Error("cannot {}: {}", action, message.empty() ? fmt::format("exit code {}", result.exit_code) : message);
}

std::string run_or_throw(const Command& command, std::string_view action) {
  ProcessResult result = run_process(command);
  if (result.exit_code != 0) throw_process_error(result, action);
  return std::move(result.output);
}

std::optional<std::string> capture_output(std::vector<std::string> arguments, std::string_view input) {
  ProcessResult result = run_process({.arguments = std::move(arguments), .input = input});
  return result.exit_code == 0 ? std::optional(std::move(result.output)) : std::nullopt;
}

void defer_termination() {
  struct sigaction action{};
  action.sa_handler = [](int signal_number) { deferred_signal = signal_number; };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int signal_number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction old_action{};
    sigaction(signal_number, nullptr, &old_action);
    if (old_action.sa_handler != SIG_IGN) sigaction(signal_number, &action, nullptr);  // As under nohup.
  }
}

}  // namespace tidemark
