#pragma once

#include <sys/types.h>

#include <array>
#include <exception>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tidemark {

// A program to run, without a shell.
struct Command {
  std::vector<std::string> arguments;
  std::filesystem::path directory;               // Empty for the working directory.
  std::map<std::string, std::string> variables;  // They are added to the environment, or replace its values.
  std::string_view input;
  bool shows_output = false;  // Its stdout and stderr go to this process's stderr, and are not captured.
};

// The exit code of a command that could not be started, as in the shell.
constexpr int k_command_not_found = 127;

struct ProcessResult {
  int exit_code = 0;  // 128 plus the signal's number if it was killed.
  std::string output, errors;
};

// Starts `arguments` in a new process group, so that its descendants can be killed with it. `streams` become its stdin,
// stdout and stderr. Returns 0 or an errno.
int spawn(std::vector<std::string> arguments, const std::array<int, 3>& streams, pid_t& child);

// Runs `command` in this process group, where it can prompt on the terminal, and waits for it.
ProcessResult run_process(const Command& command);

// Returns the stdout of `command`. If it fails, throws an Error of the form "cannot <action>: <its stderr>".
std::string run_or_throw(const Command& command, std::string_view action);
[[noreturn]] void throw_process_error(const ProcessResult& result, std::string_view action);

// Returns the stdout of `arguments`, or std::nullopt if it cannot be run or fails.
std::optional<std::string> capture_output(std::vector<std::string> arguments, std::string_view input = {});

// It is no std::runtime_error, so that code which tolerates a failed command does not catch it.
struct Interruption : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "stopped by a signal"; }
};

// After this call, the first SIGINT, SIGTERM or SIGHUP is passed to the child of run_process(), which then throws
// Interruption, so that destructors remove temporary files.
void defer_termination();

}  // namespace tidemark
