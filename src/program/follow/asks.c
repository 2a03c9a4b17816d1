// Which calls of the user's ask a component for the GPU, by the words in its recipe.
#include "components/discover.h"
#include "program/follow/follower.h"

#include <string.h>

enum { DEEPEST_VALUE = 4, MOST_ITEMS_READ = 32 };

static const char DEVICE_KEYWORDS[] = "device device_map device_type tree_method";

// What a value may name.
typedef struct {
    bool gpu, cpu, automatic, unknown, unordered;
    Strings providers;
} Wish;

static bool holds(Components components, const Component *component) {
    EACH (known, components) {
        if (*known == component)
            return true;
    }
    return false;
}

static void add(Arena *arena, Components *components, const Component *component) {
    if (!holds(*components, component))
        PUSH(arena, *components, component);
}

void note_component(Follower *follower, const Component *component) {
    Arena *arena = follower->arena;
    const Frame *frame = follower->now.frame;
    const Module *importer = frame->code->module;
    const Recipe *recipe = component->recipe;
    add(arena, &follower->reached, component);
    if (importer->code_file.own || !frame->code->text)
        return;
    add(arena, &importer->library->imported, component);
    if (recipe->asking.sign && !frame->conditions && !frame->caller &&
        strstr(frame->code->text, recipe->asking.sign)) {
        add(arena, &importer->library->puts_on_gpu, component);
        if (follower->now.sure)
            add(arena, &follower->put_on_gpu, component);
    }
    // The call may be in a function that is not followed.
    if (recipe->preload &&
        strstr(frame->code->text,
               str_until(frame->code->arena, strchr(recipe->preload, '.'), ")"))) {
        Mood before = enter_branch(follower);
        record_step(follower, (Step){STEP_PRELOAD, component}, HOP_CALLS, recipe->preload);
        leave_branch(follower, before);
    }
}

void note_own_text(Follower *follower, const char *text) {
    follower->mentions_cuda |=
        strstr(text, "\"cuda") || strstr(text, "'cuda") || strstr(text, "CUDAExecutionProvider");
}

static void read_text(Arena *arena, const char *text, Wish *wish) {
    if (str_ends(text, "ExecutionProvider")) {
        strings_add(arena, &wish->providers, text);
        return;
    }
    const char *kind = str_until(arena, text, ":_");
    bool gpu = (str_equal(kind, "cuda") && text[strlen(kind)] != '_') || str_equal(text, "gpu") ||
               str_starts(text, "gpu:") || str_equal(text, "gpu_hist");
    wish->gpu |= gpu;
    wish->automatic |= str_equal(text, "auto") || (*text >= '0' && *text <= '9');
    wish->cpu |= str_equal(text, "cpu");
}

// NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST_VALUE deep
static void read_wish(Arena *arena, const Value *value, Wish *wish, int depth) {
    if (value->kind == VALUE_TEXT) {
        read_text(arena, value->text, wish);
    } else if (value->kind == VALUE_NUMBER) {
        *(value->number < 0 ? &wish->cpu : &wish->automatic) = true;
    } else if ((value->kind == VALUE_SEQUENCE || value->kind == VALUE_EITHER) &&
               depth < DEEPEST_VALUE) {
        wish->unknown |= value->open;
        wish->unordered |= value->kind == VALUE_EITHER;
        for (size_t i = 0; i < value->items.count && i < MOST_ITEMS_READ; i++)
            read_wish(arena, value->items.items[i], wish, depth + 1);
    } else if (value->kind == VALUE_NAMED && strstr(value->name, "get_available_providers")) {
        strings_add(arena, &wish->providers, "CUDAExecutionProvider");
        strings_add(arena, &wish->providers, "TensorrtExecutionProvider");
        wish->unknown = true;
    } else {
        wish->unknown |= value->kind != VALUE_NONE && value->kind != VALUE_TABLE;
    }
}

static Wish wish_of(Arena *arena, const Value *value) {
    Wish wish = {.unknown = value && value->kind == VALUE_EITHER};
    if (value)
        read_wish(arena, value, &wish, 0);
    return wish;
}

static const Value *device_argument(Arena *arena, const CallArguments *arguments) {
    Strings keywords = str_words(arena, DEVICE_KEYWORDS, " ");
    EACH (keyword, keywords) {
        const Value *value = argument(arguments, *keyword, SIZE_MAX);
        for (size_t i = 0; !value && i < arguments->positional.count; i++)
            value =
                table_get(arguments->positional.items[i], &(Value){VALUE_TEXT, .text = *keyword});
        for (size_t i = 0; !value && i < arguments->of_keywords.count; i++)
            value =
                table_get(arguments->of_keywords.items[i], &(Value){VALUE_TEXT, .text = *keyword});
        if (value)
            return value;
    }
    return NULL;
}

// A device in a place where one is expected. `firm` where the call fails without it.
static Ask ask_of_device(Follower *follower, const Value *device, bool firm) {
    Wish wish = wish_of(follower->arena, device);
    if (wish.gpu)
        return firm && !wish.cpu && !wish.unknown ? ASK_GPU : ASK_LIKELY;
    if (wish.automatic || (wish.unknown && follower->mentions_cuda))
        return ASK_LIKELY;
    return wish.cpu && !wish.unknown ? ASK_CPU : ASK_NOTHING;
}

static Ask ask_of_arguments(Follower *follower, const CallArguments *arguments, bool firm) {
    const Value *device = device_argument(follower->arena, arguments);
    if (device)
        return ask_of_device(follower, device, firm);
    Ask ask = ASK_NOTHING;
    EACH (value, arguments->positional) {
        Wish wish = wish_of(follower->arena, *value);
        ask = wish.gpu ? ASK_LIKELY : wish.cpu && !ask ? ASK_CPU : ask;
    }
    return ask;
}

static void record_use(Follower *follower, Step step, const char *name) {
    step.kind = STEP_USE;
    step.starts_cuda = step.ask == ASK_GPU;
    if (step.ask)
        record_step(follower, step, HOP_CALLS, name);
}

// `otherwise` is for a call that names none.
static Step use_of_providers(Follower *follower, const Component *component, const Value *providers,
                             Ask otherwise) {
    Wish wish = wish_of(follower->arena, providers);
    Strings known = recipe_providers(follower->arena, component->recipe);
    Strings spelled = str_words(follower->arena, component->recipe->asking.provider_names, " ");
    Step step = {.component = component};
    bool misspelled = false;
    for (size_t i = known.count; i--;) {
        if (strings_contain(wish.providers, spelled.items[i])) {
            step.first_provider = step.provider;
            step.provider = known.items[i];
        }
        EACH (given, wish.providers)
            misspelled |= !str_equal(*given, spelled.items[i]) &&
                          str_equal(str_lower(follower->arena, *given),
                                    str_lower(follower->arena, spelled.items[i]));
    }
    // The first provider takes every node that it can, and the CPU's can take all.
    bool behind_cpu = step.provider && wish.providers.count && !wish.unknown && !wish.unordered &&
                      str_equal(wish.providers.items[0], "CPUExecutionProvider");
    if (behind_cpu || (misspelled && !step.provider))
        return (Step){.component = component, .ask = ASK_NO_PROVIDERS};
    if (step.provider)
        step.ask = wish.unknown ? ASK_LIKELY : ASK_GPU;
    else if (wish.unknown)
        step.ask = follower->mentions_cuda || otherwise == ASK_LIKELY ? ASK_LIKELY : ASK_NOTHING;
    else
        step.ask = wish.providers.count ? ASK_CPU : otherwise;
    return step;
}

// The library's other sessions may be helpers, so only one that names the GPU counts.
void note_library_session(Follower *follower, const Component *component, const char *name,
                          const CallArguments *arguments) {
    const Value *providers = argument(arguments, "providers", 2);
    const Statement *statement = follower->now.frame->statement;
    if (statement_mentions(statement, "get_available_providers"))
        providers = value_named(follower->arena, "get_available_providers", NULL);
    Step step = use_of_providers(follower, component, providers, ASK_NOTHING);
    if (step.provider)
        record_use(follower, step, name);
}

static bool is_listed(Arena *arena, const char *words, const char *member) {
    Strings listed = str_words(arena, words, " ");
    EACH (word, listed) {
        if (str_ends(*word, ".") ? str_starts(member, *word) : str_equal(member, *word))
            return true;
    }
    return false;
}

static void record_preload(Follower *follower, const Component *component, const char *name,
                           const CallArguments *arguments) {
    Arena *arena = follower->arena;
    const Value *cuda = argument(arguments, "cuda", 0), *cudnn = argument(arguments, "cudnn", 1),
                *folder = argument(arguments, "directory", 3);
    Truth with_cuda = cuda ? value_truth(cuda) : TRUTH_YES,
          with_cudnn = cudnn ? value_truth(cudnn) : TRUTH_YES;
    const char *directory = text_in(folder) ? str_replace(arena, folder->text, "\\", "/") : NULL;
    // verify runs the call again, as Python source.
    directory = directory && strpbrk(directory, "'\n\r") ? NULL : directory;
    if (arguments->spread || with_cuda == TRUTH_UNDECIDED || with_cudnn == TRUTH_UNDECIDED ||
        (folder && folder->kind != VALUE_NONE && !directory))
        record_unfollowed(follower, MSG_NOT_FOLLOWED_NAME, HOP_CALLS, name);
    Step step = {STEP_PRELOAD, component,
                 .preloading = {with_cuda == TRUTH_NO, with_cudnn == TRUTH_NO, directory}};
    if (cuda || cudnn || directory)
        step.value = str_format(arena, "%s(cuda=%s, cudnn=%s, directory=%s)", name,
                                with_cuda == TRUTH_NO ? "False" : "True",
                                with_cudnn == TRUTH_NO ? "False" : "True",
                                directory ? str_format(arena, "'%s'", directory) : "None");
    record_step(follower, step, HOP_CALLS, name);
}

static void call_component(Follower *follower, const Component *component, const char *name,
                           const CallArguments *arguments) {
    Arena *arena = follower->arena;
    const Asking *asking = &component->recipe->asking;
    const char *member = name + strlen(component->module), *dot = strrchr(name, '.');
    member += *member == '.';
    bool of_result = strchr(member, '(');
    const char *backend = text_in(argument(arguments, "backend", SIZE_MAX));
    if (component->recipe->preload &&
        str_equal(str_until(arena, component->recipe->preload, "("), name)) {
        record_preload(follower, component, name, arguments);
    } else if (is_listed(arena, asking->probes, member)) {
        record_step(
            follower,
            (Step){STEP_PROBE, component, .starts_cuda = str_equal(member, asking->starting_probe)},
            HOP_CALLS, name);
    } else if (str_equal(member, asking->compile)) {
        if (!backend || str_equal(backend, asking->compile_backend))
            record_step(follower, (Step){STEP_COMPILE, component}, HOP_CALLS, name);
    } else if (!*member) {
        record_use(follower, (Step){.component = component, .ask = ASK_LIKELY}, name);
    } else if (asking->session) {
        bool sets = str_equal(dot, ".set_providers");
        const Value *providers = argument(arguments, "providers", sets ? 0 : 2);
        if (sets || (dot && !of_result && str_equal(dot + 1, asking->session)))
            record_use(
                follower,
                use_of_providers(follower, component,
                                 providers || !arguments->spread ? providers : value_unknown(),
                                 ASK_NO_PROVIDERS),
                name);
    } else {
        const Value *chosen =
            str_ends(member, "set_device") ? argument(arguments, "device", 0) : NULL;
        Ask ask = chosen ? ask_of_device(follower, chosen, true)
                         : ask_of_arguments(follower, arguments, true);
        bool by_default = asking->calls ? is_listed(arena, asking->calls, member)
                                        : !asking->takes_device && !of_result;
        record_use(follower,
                   (Step){.component = component, .ask = !ask && by_default ? ASK_LIKELY : ask},
                   name);
    }
}

static void call_library(Follower *follower, Dependency *library, const char *name,
                         const Definition *callee, const CallArguments *arguments) {
    Ask told = ask_of_arguments(follower, arguments, false);
    bool whole = follower->script->kind >= SCRIPT_CONSOLE; // the package is the program
    Components by_itself = whole ? follower->put_on_gpu : library->puts_on_gpu;
    EACH (entry, follower->reached) {
        const Component *component = *entry;
        const Asking *asking = &component->recipe->asking;
        // Where the sign is a parameter's default, it is in the very definition that picks.
        bool picks = holds(by_itself, component) && !strchr(name, '(') &&
                     (callee && asking->takes_device && !whole
                          ? definition_mentions(follower, callee, asking->sign)
                          : !holds(library->kept_on_cpu, component));
        if (!picks && !holds(library->imported, component))
            continue;
        Step step = {.component = component, .ask = told ? told : picks ? ASK_LIKELY : ASK_NOTHING};
        if (asking->session)
            step = use_of_providers(follower, component, argument(arguments, "providers", SIZE_MAX),
                                    picks ? step.ask : ASK_NOTHING);
        if (step.ask == ASK_CPU)
            add(follower->arena, &library->kept_on_cpu, component);
        if (asking->session || asking->takes_device)
            record_use(follower, step, name);
    }
}

// `.cuda()` and `.to("cuda")`, on an object that may be of any class.
static bool call_method(Follower *follower, const char *method, const CallArguments *arguments) {
    bool moves = false;
    EACH (entry, follower->reached) {
        const Asking *asking = &(*entry)->recipe->asking;
        const Value *device = argument(arguments, "device", 0);
        Ask ask = str_equal(method, asking->to_gpu) ? ASK_GPU
                  : str_equal(method, asking->to_device) && device
                      ? ask_of_device(follower, device, true)
                      : ASK_NOTHING;
        if (ask >= ASK_LIKELY) // results are moved to the CPU wherever the work is done
            record_use(follower, (Step){.component = *entry, .ask = ask},
                       str_format(follower->arena, ".%s", method));
        moves |= ask != ASK_NOTHING;
    }
    return moves;
}

void note_call(Follower *follower, const char *name, const Definition *callee, const char *method,
               const CallArguments *arguments) {
    Arena *arena = follower->arena;
    if ((method && call_method(follower, method, arguments)) || !name)
        return;
    const Component *component = component_of_module(follower->survey, str_until(arena, name, "("));
    const Module *top = map_get(&follower->modules, str_until(arena, name, ".("));
    if (component && holds(follower->reached, component))
        call_component(follower, component, name, arguments);
    if (top && (!component ||
                (!component->recipe->asking.takes_device && !component->recipe->asking.session)))
        call_library(follower, top->library, name, callee, arguments);
}
