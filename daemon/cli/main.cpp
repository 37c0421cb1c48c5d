#include <malloc.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <clocale>

#include "cli/commands.h"
#include "model/commit.h"
#include "util/environment.h"
#include "util/log.h"

namespace tidemark {
namespace {

constexpr const char* k_local_database = "tidemark.db";
constexpr const char* k_service_database = "/var/lib/tidemark/tidemark.db";

constexpr const char* k_exit_codes = R"(Exit codes:
  0  nothing got worse        2  wrong call, bad settings or unusable database
  1  something got worse      3  could not be judged      4  suspect: measure again)";

class CommandLine {
 public:
  CommandLine() {
    app_.description("Rolling baselines and a build gate for Lighthouse and WebPageTest results.");
    app_.footer(
        "In a repository, start with: tidemark init\n"
        "With the daemon: tidemark watch DROP, upload to DROP/<branch>/<sha>/, then: tidemark gate SHA\n"
        "`tidemark COMMAND --help` explains a command. People query the database with the sqlite3 shell.");
    app_.set_version_flag("--version", "tidemark " TIDEMARK_VERSION);
    app_.require_subcommand(0, 1);
    add_common_options(app_);
    add_checkout_commands();
    add_intake_commands();
    add_gate_commands();
    add_decision_commands();
    add_other_commands();
  }

  ExitCode run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() == 0) return static_cast<ExitCode>(app_.exit(error));
      if (!app_.get_subcommands().empty()) {
        throw Error("{}; see `tidemark {} --help`", error.what(), app_.get_subcommands()[0]->get_name());
      }
      if (argc < 2 || argv[1][0] == '-') throw Error("{}; see `tidemark --help`", error.what());
      throw Error("'{}' is not a command; the nearest is '{}'", argv[1], find_nearest(argv[1], names_));
    }
    if (command_ == nullptr) {
      std::fputs(app_.help().c_str(), stderr);
      return ExitCode::usage;
    }
    arguments_.style = {*find_by_name<Format>(format_),
                        isatty(STDOUT_FILENO) == 1 && get_environment_variable("NO_COLOR").empty()};
    arguments_.measure.database = arguments_.database;
    if (std::ranges::contains(k_checkout_commands, command_)) return command_(arguments_);
    if (arguments_.database.empty()) arguments_.database = get_default_database();
    if (access(arguments_.database.c_str(), R_OK) != 0 && errno == EACCES) {
      throw Error("cannot read {}: {}; for the service's database, join the group tidemark", arguments_.database,
                  describe_errno());
    }
    return command_(arguments_);
  }

 private:
  using Handler = ExitCode (*)(const Arguments&);

  // These open no database of this machine themselves.
  static constexpr std::array k_checkout_commands = {run_init_command, run_measure_command, run_bisect_command,
                                                     run_store_command};

  // A command that ingests files never defaults to the service's database, so that an experiment cannot end up there.
  [[nodiscard]] std::string get_default_database() const {
    if (auto chosen = get_environment_variable("TIDEMARK_DB"); !chosen.empty()) return chosen;
    const auto is_absent = [](const char* path) { return access(path, F_OK) != 0 && errno != EACCES; };
    const bool brings_files =
        command_ == run_watch_command || command_ == run_ingest_command || command_ == run_import_command;
    const bool has_only_service = access(k_local_database, F_OK) != 0 && !is_absent(k_service_database);
    return has_only_service && !brings_files ? k_service_database : k_local_database;
  }

  // An unset CI variable gives an empty argument, which must be an error rather than an omitted option.
  static CLI::Option* add_text_option(CLI::App& command, const std::string& name, const std::string& kind,
                                      std::string& target, const std::string& help) {
    const auto check = [](const std::string& value) {
      return trim(value).empty() ? "it is empty; is a variable not set?" : std::string();
    };
    return command.add_option(name, target, help)->type_name(kind)->check(check);
  }

  void add_common_options(CLI::App& command) {
    add_text_option(command, "--db", "FILE", arguments_.database,
                    "The database [$TIDEMARK_DB, else ./tidemark.db, else the service's]");
    add_text_option(command, "--config", "FILE", arguments_.settings.file,
                    "A settings file; watch and ingest save it in the database");
  }

  CLI::App& add_command(const std::string& name, Handler command, const std::string& summary,
                        const std::vector<std::string>& formats = {"text", "json"}) {
    CLI::App& added = *app_.add_subcommand(name, summary);
    names_.push_back(name);
    added.footer("");
    added.callback([this, command] { command_ = command; });
    add_common_options(added);
    if (!formats.empty()) {
      added.add_option("--format", format_, "How to print the result")
          ->type_name("KIND")
          ->check(CLI::IsMember(formats));
    }
    return added;
  }

  CLI::Option* add_operand(CLI::App& command, const std::string& name, const std::string& help) {
    return command.add_option(name, arguments_.operands, help)->type_name("")->expected(1)->allow_extra_args(false);
  }

  void add_set(CLI::App& command, const std::string& help) {
    command.add_option("--set", arguments_.settings.overrides, help)->type_name("KEY=VALUE")->allow_extra_args(false);
  }

  static std::string normalize_label(const std::string& typed) { return escape_bytes(trim(typed)); }

  void add_filters(CLI::App& command, const std::string& purpose) {
    add_text_option(command, "--branch", "NAME", arguments_.labels.branch, "The branch " + purpose)
        ->transform(normalize_label);
    add_text_option(command, "--project", "NAME", arguments_.labels.project, "The project " + purpose)
        ->transform(normalize_label);
  }

  void add_labels(CLI::App& command, const std::string& purpose) {
    const auto check = [](const std::string& sha) {
      return is_sha(trim(sha)) ? std::string() : "'" + sha + "' is not 7 to 64 hex digits";
    };
    add_text_option(command, "--sha", "SHA", arguments_.labels.sha, "The commit that the directory's runs measured")
        ->check(check)
        ->transform([](const std::string& sha) { return to_lower_case(trim(sha)); });
    add_filters(command, purpose);
    add_text_option(command, "--id", "TEXT", arguments_.labels.id,
                    "The CI job or attempt; a new one starts a new build")
        ->transform(normalize_label);
    command.add_option("--base", arguments_.bases, "The commit that it was built on; or several, nearest first")
        ->type_name("SHA");
    command
        .add_option("--pages", arguments_.pages, "The pages that the job intended to measure, such as /cart,/blog/*")
        ->type_name("PAGE");
  }

  void add_form_factor(CLI::App& command, const std::string& help) {
    command
        .add_option_function<std::string>(
            "--form-factor", [this](const std::string& name) { arguments_.form_factor = parse_form_factor(name); },
            help)
        ->type_name("phone|desktop");
  }

  void add_store_option(CLI::App& command) {
    add_text_option(command, "--store", "LOCATION", arguments_.measure.overrides.store,
                    "git, a directory, rclone's remote:path, drop:/path, ssh://host/path or a baseline.db's URL [git]");
  }

  void add_measure_options(CLI::App& command) {
    MeasureSettings& overrides = arguments_.measure.overrides;
    add_store_option(command);
    add_text_option(command, "--collect", "COMMAND", overrides.collect_command,
                    "Writes reports into $TIDEMARK_OUTPUT_DIRECTORY [Lighthouse CI]");
    add_text_option(command, "--build", "COMMAND", overrides.build_command,
                    "Builds another commit in a fresh checkout, which enables control runs");
    command.add_option("--url", overrides.urls, "A page to measure, in place of the collect command's; repeatable")
        ->type_name("URL")
        ->allow_extra_args(false);
    command.add_option("--runs", overrides.run_count, "Runs of each page in one attempt")
        ->type_name("COUNT")
        ->check(CLI::Range(1, 100));
    add_form_factor(command, "Measure and judge only this one, as a job of a matrix does");
    command.add_flag("--save", arguments_.measure.must_save, "Save the results although this is not CI");
  }

  void add_checkout_commands() {
    add_command("init", run_init_command, "Set a repository up: settings, Lighthouse CI and a workflow")
        .add_option("--ci", arguments_.ci_host, "The CI host, if it is not detected correctly")
        ->type_name("HOST")
        ->check(CLI::IsMember({"github", "gitlab"}));

    CLI::App& measure = add_command("measure", run_measure_command, "Measure the checkout, and gate it on its history",
                                    {"text", "json", "markdown", "junit"});
    add_measure_options(measure);
    add_labels(measure, "of the runs");
    MeasureSettings& overrides = arguments_.measure.overrides;
    add_text_option(measure, "--cache", "DIR", overrides.cache_directory,
                    "Keep a branch's attempts here, and not in the store");
    add_text_option(measure, "--markdown", "FILE", arguments_.markdown_file, "Also write the verdict to this file");
    measure.add_flag("--fail-fast", overrides.fail_fast, "Stop at the first certain failure");
    measure.add_flag("--report-only", overrides.report_only, "Exit 0 whatever the verdict is");
    measure.add_flag("--batch", arguments_.measure.is_batch, "Measure a deployed site, as a scheduled lab does")
        ->excludes("--sha");
    measure.footer(
        "Build the checkout first. Settings are in .tidemark/tidemark.toml, under [measure].\n"
        "It exits 0 if nothing got worse, 1 if something did, 2 if the store or the set-up failed, and 3 if it\n"
        "could not judge.");

    CLI::App& bisect = add_command("bisect", run_bisect_command, "Find the commit that caused an open regression");
    add_operand(bisect, "SHA", "The first commit that was measured as worse [that of the latest regression]");
    add_text_option(bisect, "--page", "URL", arguments_.page, "The regression of this page");
    add_text_option(bisect, "--metric", "NAME", arguments_.metric, "The regression of this metric");
    add_measure_options(bisect);

    CLI::App& store = add_command("store", run_store_command, "List, remove or copy the job files that measure keeps");
    store.add_option("ACTION", arguments_.store_action, "list, remove SHA|FILE, download DATABASE or upload DATABASE")
        ->type_name("")
        ->required()
        ->check(CLI::IsMember({"list", "remove", "download", "upload"}));
    add_operand(store, "ARGUMENT", "A commit or job file to remove, or a database to copy to or from");
    add_store_option(store);
    for (CLI::App* command : {&bisect, &store}) {
      add_text_option(*command, "--project", "NAME", arguments_.labels.project, "In place of measure.project")
          ->transform(normalize_label);
    }
  }

  void add_intake_commands() {
    CLI::App& watch = add_command("watch", run_watch_command, "Run the daemon on a drop directory", {});
    add_operand(watch, "DROP", "The directory that CI jobs and labs upload into")->required();
    add_set(watch, "Change and save a setting, such as gate.window=20");
    watch.footer("SIGTERM stops it, and SIGHUP reloads the settings. With no settings given, the saved ones stay.");

    CLI::App& ingest = add_command("ingest", run_ingest_command, "Read a drop directory once, for cron or a backfill");
    add_operand(ingest, "DROP", "A directory laid out as <branch>/<sha>/, or as dated batches")->required();
    add_set(ingest, "Change and save a setting, such as profiles=desktop");
    add_labels(ingest, "of the runs, whatever their paths say");
    ingest.add_flag("--dry-run", arguments_.dry_run, "Show how all of the directory would be read, and store nothing");
    ingest.footer("It exits 0 even if it set files aside. The artifacts view lists those.");

    CLI::App& lhci = add_command("import", run_import_command, "Read the history of a Lighthouse CI server");
    add_operand(lhci, "FILE", "The server's SQLite database, which is only read")->required();
    add_text_option(lhci, "--project", "NAME", arguments_.labels.project, "Another name for the file's only project")
        ->transform(normalize_label);
  }

  void add_gate_commands() {
    CLI::App& label =
        add_command("label", run_label_command, "Write a directory's build.json from git and the CI system", {});
    add_operand(label, "DIR", "A directory of results, which can then be uploaded under any name")->required();
    add_labels(label, "of the runs");
    label.footer("Run it in the checkout. It needs no database, and prints the commit.");

    CLI::App& gate = add_command("gate", run_gate_command, "Judge a commit, a build or a directory of results",
                                 {"text", "json", "markdown", "junit", "urls"});
    gate.add_option("BUILD", arguments_.operands, "A SHA, a build's name or a directory; with --history, METRIC=VALUE")
        ->type_name("")
        ->required();
    gate.add_flag("--wait", arguments_.wait, "Wait until the build has arrived and settled");
    add_text_option(gate, "--timeout", "TIME", arguments_.timeout, "Exit 3 after waiting this long [10m]");
    gate.add_flag("--allow-suspect", arguments_.exit_code_policy.suspect, "Exit 0 rather than 4 for what may be noise");
    gate.add_flag("--allow-missing", arguments_.exit_code_policy.missing,
                  "Exit 0 even if a page that the base has measured is missing");
    add_text_option(gate, "--control", "DIR", arguments_.control_directory,
                    "Compare a directory with these runs of its base commit, from the same job");
    add_form_factor(gate, "Judge only this one, as a job of a matrix does");
    add_labels(gate, "of a directory's runs, or to pick a build by");
    add_text_option(gate, "--history", "FILE", arguments_.history,
                    R"(Judge by the band of {"inp": [188, 192, ...]}, with no database)");
    gate.get_option("--control")->excludes("--history");
    add_set(gate, "With --history: a setting for this answer");
    gate.footer(k_exit_codes);

    CLI::App& compare =
        add_command("compare", run_compare_command, "Show two builds side by side, or a build and its base",
                    {"text", "json", "markdown"});
    compare.add_option("BUILD", arguments_.operands, "One or two SHAs or names of builds, the earlier first")
        ->type_name("")
        ->required();
    add_filters(compare, "of the later build");

    CLI::App& replay =
        add_command("replay", run_replay_command, "Show what other settings would have said", {"text", "json", "csv"});
    add_operand(replay, "FILE", "{metric: [values]} or {page: {metric: [values]}}; without it, the database");
    add_set(replay, "A setting to try, such as gate.k=4; nothing is saved");
    replay.add_flag("--sweep", arguments_.sweep, "Compare windows and k: builds that fail, and inserted steps caught");
  }

  void add_decision_commands() {
    CLI::App& exclude = add_command("exclude", run_exclude_command, "Set a bad commit or batch aside, past or future");
    add_operand(exclude, "BUILD", "A SHA or a build's name")->required();
    CLI::App& accept =
        add_command("accept", run_accept_command, "Let what a build's gate shows as failed, broken or missing stand");
    add_operand(accept, "BUILD", "A SHA or a build's name; on a branch, only that branch gains");
    for (CLI::App* command : {&exclude, &accept}) {
      add_text_option(*command, "--reason", "TEXT", arguments_.reason, "Why; required, and kept in the decisions view");
      add_text_option(*command, "--page", "URL", arguments_.page, "Only this page, by its name or its path");
      add_filters(*command, "to limit it to");
      command->add_flag("--undo", arguments_.undo, "Take the decision back");
    }
    add_text_option(accept, "--metric", "NAME", arguments_.metric, "Only this metric");
    add_text_option(accept, "--before", "DATE", arguments_.before,
                    "In place of BUILD: every lasting change that began by then");
  }

  void add_other_commands() {
    add_command("status", run_status_command, "Say whether it runs, what was set aside and what is open");
    CLI::App& changes =
        add_command("changes", run_changes_command, "List what got slower or faster, by build, with the cause");
    add_text_option(changes, "--since", "TIME", arguments_.since, "A time span or a date [7d]");
    add_text_option(changes, "--project", "NAME", arguments_.labels.project, "Only this project");
    add_operand(add_command("report", run_report_command,
                            "Write a static site: what is open, charts, and a page for each build"),
                "DIR", "The directory to write it into")
        ->required();
    CLI::App& copy = add_command("export", run_export_command, "Copy a live database into one file");
    add_operand(copy, "FILE", "The file to write or replace")->required();
    copy.add_flag("--baseline", arguments_.baseline, "Only what gating on another machine needs");
    add_command("prune", run_prune_command, "Delete what the retention settings let go")
        .add_flag("--dry-run", arguments_.dry_run, "Only say what would be deleted");
    add_command("hook", run_hook_command, "Try hook.command out")
        .add_flag("--test", arguments_.test, "Send it a sample event")
        ->required();
  }

  CLI::App app_{"", "tidemark"};
  Arguments arguments_;
  std::string format_ = "text";
  std::vector<std::string> names_;
  Handler command_ = nullptr;
};

}  // namespace
}  // namespace tidemark

int main(int argc, char** argv) {
  std::setlocale(LC_CTYPE, "C.UTF-8");  // libarchive decodes member names by the locale.
  mallopt(M_ARENA_MAX, 4);              // Each arena reserves 64 MB, which counts under a memory cap.
  try {
    return static_cast<int>(tidemark::CommandLine().run(argc, argv));
  } catch (const std::exception& error) {
    tidemark::log("{}", error.what());
    return static_cast<int>(tidemark::ExitCode::usage);
  }
}
