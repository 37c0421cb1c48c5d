#include "cli/common.h"
#include "report/render.h"

namespace tidemark {

ExitCode run_replay_command(const Arguments& arguments) {
  if (arguments.sweep && arguments.style.format == Format::csv) throw Error("--sweep prints text or json, not csv");
  Replay replay;
  GateSettings settings;
  if (arguments.operands.empty()) {
    const auto busy = show_while_busy("replaying");
    storage::Database db(arguments.database, storage::Access::read);
    const Materializer materializer(db);
    settings = load_settings(materializer.get_settings().toml, arguments.settings).gate;
    replay = replay_database(materializer, arguments.settings, arguments.sweep);
  } else {
    settings = adapt_to_history_file(load_settings("", arguments.settings).gate);
    replay = replay_history(read_history(arguments.get_operand()), settings);
  }
  Progress progress;
  const auto show = [&](int window) { progress.show(fmt::format("trying window {}", window)); };
  const auto cells = arguments.sweep ? sweep_settings(replay.recording, settings, show) : std::vector<SweepCell>();
  progress.clear();
  print(render(replay, cells, arguments.style));
  return ExitCode::ok;
}

}  // namespace tidemark
