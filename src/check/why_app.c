#include "check/why_app.h"

#include "check/app_findings.h"
#include "check/verdict.h"
#include "inventory/inventory.h"
#include "program/installed.h"

static void add_request(AppLoad *result, Map *seen, const Request *request) {
    Arena *arena = result->survey->arena;
    if (request && map_add(arena, seen, str_format(arena, "%p", (const void *)request)))
        PUSH(arena, result->load.requests, (Request *)request);
}

static void judge(AppLoad *result, const Trace *trace, Libraries inventory) {
    const Survey *survey = result->survey;
    Facts facts = {survey->arena,
                   .python = survey->python,
                   .variables = survey->variables,
                   .glibc = result->process->glibc,
                   .windows = survey->windows,
                   .inventory = inventory,
                   .trace = trace};
    Findings findings = diagnose_trace(&facts);
    app_revise_findings(survey, trace, findings);
    EACH (finding, findings) {
        if (!finding_occurs_in(result->findings, *finding))
            PUSH(survey->arena, result->findings, *finding);
    }
    EACH (fault, trace->faults)
        result->load.succeeds &= fault->effect.verdict == VERDICT_GPU;
}

AppLoad why_replay_app(Session *session, const App *app) {
    Survey *survey = session_survey_app(session, app, app->entries.items[0]);
    AppLoad result = {survey, verdict_start_process(survey), {.succeeds = true}};
    Trial trial = {survey, installed_components(survey)};
    Libraries inventory = inventory_survey(survey, result.process);
    Faults faults = {0};
    EACH (entry, app->entries) {
        survey->program = *entry;
        EACH (component, trial.components) {
            Program program = trial_program_for(&trial, &(CheckRequest){0}, *component, NULL);
            const Trace *trace = program_replay(survey, trial.components, result.process, program);
            judge(&result, trace, inventory);
            EACH (fault, trace->faults)
                PUSH(session->arena, faults, *fault);
        }
    }
    Map seen = {0};
    EACH (object, result.process->loaded) {
        add_request(&result, &seen, (*object)->request);
        EACH (need, (*object)->needs)
            add_request(&result, &seen, *need);
    }
    EACH (fault, faults)
        add_request(&result, &seen, fault->problem.request);
    return result;
}
