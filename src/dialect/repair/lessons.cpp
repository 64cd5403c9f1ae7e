#include "sluice/dialect/lessons.hpp"

#include <algorithm>

#include "sluice/core/enum_named.hpp"
#include "sluice/core/json_value.hpp"
#include "sluice/wire/json_document.hpp"

namespace sluice::dialect {
namespace {

constexpr int lessons_format = 1;

bool fits(const Lesson& lesson, const Lessons::Use& use) {
  return lesson.dialect == use.dialect && lesson.is_about(use.model);
}

// If the group is full, its oldest lesson goes, and an unconfirmed one before any that is confirmed.
void make_room(std::vector<Lesson>& lessons, std::size_t most, const auto& is_in_group) {
  if (static_cast<std::size_t>(std::ranges::count_if(lessons, is_in_group)) < most) return;
  lessons.erase(std::ranges::min_element(lessons, {}, [&](const Lesson& lesson) {
    return std::pair(!is_in_group(lesson), lesson.is_confirmed);
  }));
}

}  // namespace

std::optional<Lessons> Lessons::from_json(std::string_view text, WallTime now) {
  const auto document = wire::JsonDocument::scan(text);
  if (!document || document->root()["format"].integer() != lessons_format) return std::nullopt;
  const std::time_t latest = WallClock::to_time_t(now + lifetime);
  Lessons lessons;
  for (const wire::Json row : document->root()["lessons"]) {
    const auto dialect = enum_named<Dialect>(row["dialect"].text(), dialect_names);
    if (!dialect) continue;
    lessons.add({.model = row["model"].text(),
                 .provider = row["provider"].text(),
                 .upstream_model = row["upstream_model"].text(),
                 .dialect = *dialect,
                 .setting = {row["quirk"].text(), row["value"].text()},
                 .user = row["user"].text(),
                 .is_confirmed = row["confirmed"].is_true(),
                 .expires = WallClock::from_time_t(
                     std::clamp<std::time_t>(row["expires"].integer().value_or(0), 0, latest))});
  }
  lessons.expire(now);
  return lessons;
}

std::string Lessons::to_json() const {
  const JsonValue rows = JsonValue::array(lessons_, [](const Lesson& lesson) {
    return JsonValue::object({{"model", lesson.model},
                              {"provider", lesson.provider},
                              {"upstream_model", lesson.upstream_model},
                              {"dialect", name_of(lesson.dialect)},
                              {"quirk", lesson.setting.quirk},
                              {"value", lesson.setting.value},
                              {"user", lesson.user},
                              {"confirmed", lesson.is_confirmed},
                              {"expires", WallClock::to_time_t(lesson.expires)}});
  });
  return JsonValue::object({{"format", lessons_format}, {"lessons", rows}}).text();
}

std::vector<config::QuirkSetting> Lessons::settings_for(const Use& use, WallTime now) const {
  std::vector<config::QuirkSetting> settings;
  for (const Lesson& lesson : lessons_) {
    if (lesson.expires > now && fits(lesson, use) && (lesson.is_confirmed || lesson.user == use.user))
      settings.push_back(lesson.setting);
  }
  return settings;
}

bool Lessons::learn(const Use& use, const config::QuirkSetting& setting, WallTime now) {
  expire(now);
  const auto known = std::ranges::find_if(
      lessons_, [&](const Lesson& lesson) { return fits(lesson, use) && lesson.setting == setting; });
  Lesson lesson{use.model.name,
                use.model.provider->name,
                use.model.upstream_name,
                use.dialect,
                setting,
                std::string(use.user),
                false,
                now + lifetime};
  if (known != lessons_.end()) {
    if (known->is_confirmed || known->user == use.user) return false;
    lesson.user = known->user;
    lesson.is_confirmed = true;
    lessons_.erase(known);
  }
  add(std::move(lesson));
  return true;
}

std::size_t Lessons::forget(std::string_view model) {
  return std::erase_if(lessons_, [&](const Lesson& lesson) { return lesson.model == model; });
}

void Lessons::expire(WallTime now) {
  std::erase_if(lessons_, [now](const Lesson& lesson) { return lesson.expires <= now; });
}

void Lessons::add(Lesson lesson) {
  if (!lesson.is_confirmed) {
    make_room(lessons_, most_unconfirmed_for_a_user,
              [&](const Lesson& other) { return !other.is_confirmed && other.user == lesson.user; });
  }
  make_room(lessons_, most_for_a_model, [&](const Lesson& other) {
    return other.provider == lesson.provider && other.upstream_model == lesson.upstream_model;
  });
  make_room(lessons_, most_lessons, [](const Lesson&) { return true; });
  lessons_.push_back(std::move(lesson));
}

}  // namespace sluice::dialect
