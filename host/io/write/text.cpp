// A report as people read it in a terminal.
#include <fmt/core.h>

#include <algorithm>

#include "host/io/format/check_report.hpp"
#include "host/io/format/strings.hpp"
#include "host/io/write/settings.hpp"
#include "host/io/write/text_sections.hpp"
#include "pirp/error.hpp"
#include "pirp/io.hpp"

namespace pirp::io {
namespace {

std::string why_stopped(Stop stop) {
  switch (stop) {
    case Stop::kTimeLimit:
      return "Stopped at the time limit. Any bounds shown still hold.";
    case Stop::kInterrupted:
      return "Interrupted. Any bounds shown still hold.";
    case Stop::kStalled:
      return "Progress stalled before the tolerance was met. Any bounds shown still hold.";
    case Stop::kDiscretization:
      return "The outputs could not be discretised to the tolerance. The figures are those of the "
             "discretised channel.";
    default:
      return "";
  }
}

std::string why_stopped(const Evaluation& evaluation) {
  if (!evaluation.information_standard_error || evaluation.stop != Stop::kDiscretization)
    return why_stopped(evaluation.stop);
  return "The estimate's error could not be brought within the tolerance.";
}

std::string why_stopped(const Result& result) {
  std::string why = why_stopped(result.stop);
  if (result.covers != Covers::kSearch) return why;
  return result.stop == Stop::kDiscretization ? "What is integrated out needs more nodes than there is room "
                                                "for, so the estimate may be far off."
                                              : why.substr(0, why.find('.') + 1);
}

std::string member_title(const Evaluation& evaluation) { return at_settings(evaluation.given, evaluation.n); }

std::string member_title(const Result& result) {
  return result.name.empty() ? at_settings(result.given, result.n) : " on " + result.name;
}

/// Each once, and with its member where not all share it.
std::string notes_of(const auto& members) {
  constexpr size_t kMostNotes = 20;
  Named<std::vector<std::string>> notes;
  for (const auto& member : members) {
    auto own = member.notes;
    if (member.stop != Stop::kConverged) own.push_back(why_stopped(member));
    for (const auto& note : own) {
      auto known = std::ranges::find_if(notes, [&](const auto& entry) { return entry.first == note; });
      if (known == notes.end() && notes.size() == kMostNotes) continue;
      if (known == notes.end()) known = notes.insert(known, {note, {}});
      known->second.push_back(member_title(member));
    }
  }
  std::string text;
  for (const auto& [note, where] : notes) {
    const auto more = where.size() > 1 ? fmt::format(" and {} more", where.size() - 1) : "";
    text += fmt::format("Note{}: {}\n", where.size() < members.size() ? where[0] + more : "", note);
  }
  return text.empty() ? "" : "\n" + text;
}

}  // namespace

}  // namespace pirp::io

namespace pirp {

std::string to_text(const Report& report, Index most_rows) {
  io::check_report(report);
  if (most_rows < 2) throw InputError(fmt::format("most_rows must be at least 2, and {} is not", most_rows));
  std::string text;
  if (!report.results.empty()) {
    text = io::estimates_text(report, most_rows) + io::results_text(report, most_rows) +
           io::readings_text(report) + io::notes_of(report.results);
  } else if (!report.evaluations.empty()) {
    text = io::evaluations_text(report, most_rows) + io::notes_of(report.evaluations);
  }
  text += io::limits_text(report, most_rows);
  if (!report.approximation.empty())
    text += fmt::format("The statistics' law is the {} approximation.\n", report.approximation);
  for (const std::string& note : report.notes) text += fmt::format("Note: {}\n", note);
  return io::without_controls(text, "\n");
}

std::string to_text(const Iteration& step) {
  return fmt::format("{:<16} lower {:<16.12f} upper {:<16.12f} gap {:<8.1e}  support {:<7} {:.6f} s\n",
                     (step.auxiliary ? "start/" : "") + std::string(step.kind), step.lower, step.upper,
                     step.upper - step.lower, step.support, step.seconds);
}

}  // namespace pirp
