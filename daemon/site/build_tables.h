#pragma once

// The tables on a build's page.

#include <string>

#include "commands/compare.h"
#include "commands/gate_result.h"
#include "site/html.h"

namespace tidemark {

// Returns a card for each page that has changed, and one table of the others.
Html render_page_diffs(const GateResult& result, const BuildDiff& diff);

// Lists the runs of one attempt. `facts` distinguish it from the commit's other attempts.
Html render_runs_card(storage::Database& db, const Build& attempt, const Html& facts, const std::string& files_url);

}  // namespace tidemark
