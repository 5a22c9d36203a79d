#include "unit.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "common/files.h"
#include "runtime/http/credentials.h"

static const char *folder;

static void write_file(const char *name, const char *text)
{
    Error error;
    const char *path = path_join(test_arena(), folder, name);
    assert_true(file_write(path, text, strlen(text), &error));
    assert_int_equal(chmod(path, 0700), 0);
}

static void write_helper(const char *name, const char *script)
{
    write_file(arena_format(test_arena(), "docker-credential-%s", name),
               arena_format(test_arena(), "#!/bin/sh\nread -r key\n%s\n", script));
}

/* Single quotes in the config stand for double ones. */
static const char *login(const char *config, const char *host)
{
    Arena *arena = test_arena();
    write_file("config.json", text_replace(arena, config, "'", "\""));
    Credentials found;
    Error error;
    if (!credentials_from_docker(arena, host, &found, &error))
        return arena_strdup(arena, error.message);
    if (found.identity_token)
        return arena_format(arena, "identity %s", found.identity_token);
    if (found.registry_token)
        return arena_format(arena, "bearer %s", found.registry_token);
    return found.password ? arena_format(arena, "%s %s", found.username, found.password) : "nobody";
}

TEST(entries_come_in_every_form_that_docker_reads)
{
    assert_string_equal(login("{'auths':{'r.test':{'auth':'dTpwOnE='}}}", "r.test"), "u p:q");
    assert_string_equal(login("{'auths':{'r.test':{'auth':'dTpwOnEK'}}}", "r.test"), "u p:q");
    assert_string_equal(login("\xEF\xBB\xBF{'auths':{'r.test':\r\n{'auth':'dTpwOnE'}}}", "r.test"),
                        "u p:q");
    assert_string_equal(login("{'auths':{'r.test':{'username':'u','password':'p'}}}", "r.test"),
                        "u p");
    assert_string_equal(login("{'auths':{'r.test':{'auth':'dTo=','identitytoken':'i'}}}", "r.test"),
                        "identity i");
    assert_string_equal(login("{'auths':{'r.test':{'registrytoken':'t'}}}", "r.test"), "bearer t");
    assert_string_equal(login("{'auths':{'r.test':{}}}", "r.test"), "nobody");
    assert_string_equal(login("\n", "r.test"), "nobody");
}

TEST(a_key_names_one_host)
{
    const char *config = "{'auths':{'https://R.test:5000/v2/':{'auth':'YTph'},"
                         "'https://index.docker.io/v1/':{'auth':'Yjpi'}}}";
    assert_string_equal(login(config, "r.test:5000"), "a a");
    assert_string_equal(login(config, "docker.io"), "b b");
    assert_string_equal(login(config, "r.test"), "nobody");
}

TEST(a_helper_of_the_host_beats_the_store_and_that_beats_entries)
{
    write_helper("own", "printf '{\"Username\":\"<token>\",\"Secret\":\"%s\"}' \"$key\"");
    write_helper("store", "printf '{\"Username\":\"u\",\"Secret\":\"%s\"}' \"$key\"");
    const char *config = "{'credsStore':'store','credHelpers':{'a.test':'own','c.test':''},"
                         "'auths':{'b.test':{'auth':'Yjpi'},'c.test':{'auth':'Yzpj'}}}";
    assert_string_equal(login(config, "a.test"), "identity a.test");
    assert_string_equal(login(config, "b.test"), "u b.test");
    assert_string_equal(login(config, "c.test"), "c c");
    assert_string_equal(login(config, "docker.io"), "u https://index.docker.io/v1/");
}

TEST(a_helper_may_know_nothing_but_may_not_fail)
{
    write_helper("empty", "echo credentials not found in native keychain; exit 1");
    write_helper("locked", "echo the keychain is locked; exit 1");
    assert_string_equal(login("{'credsStore':'empty'}", "r.test"), "nobody");
    assert_contains(login("{'credsStore':'locked'}", "r.test"), "r.test: the keychain is locked");
    assert_contains(login("{'credsStore':'missing'}", "r.test"), "docker-credential-missing");
    assert_contains(login("{'credsStore':'../x'}", "r.test"), "cannot name a credential helper");
}

TEST(a_broken_config_is_named_and_not_quoted)
{
    const char *message = login("{'auths':\n{'r.test':{'password':hunter}}}", "r.test");
    assert_contains(message, "config.json: line 2 is not valid JSON");
    assert_null(strstr(message, "hunter"));
    assert_contains(login("{'auths':{'r.test':{'auth':'u:p'}}}", "r.test"), "not base64");
}

TEST(the_inline_config_comes_first)
{
    const char *config = "{'auths':{'a.test':{'auth':'Yjpi'},'b.test':{'auth':'Yjpi'}}}";
    setenv("DOCKER_AUTH_CONFIG", "{\"auths\":{\"a.test\":{\"auth\":\"YTph\"}}}", 1);
    assert_string_equal(login(config, "a.test"), "a a");
    assert_string_equal(login(config, "b.test"), "b b");
    unsetenv("DOCKER_AUTH_CONFIG");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_come_in_every_form_that_docker_reads),
        cmocka_unit_test(a_key_names_one_host),
        cmocka_unit_test(a_helper_of_the_host_beats_the_store_and_that_beats_entries),
        cmocka_unit_test(a_helper_may_know_nothing_but_may_not_fail),
        cmocka_unit_test(a_broken_config_is_named_and_not_quoted),
        cmocka_unit_test(the_inline_config_comes_first),
    };
    Error error;
    folder = folder_make_private(test_arena(), &error);
    if (!folder)
        return EXIT_FAILURE;
    setenv("DOCKER_CONFIG", folder, 1);
    setenv("PATH", folder, 1);
    unsetenv("DOCKER_AUTH_CONFIG");
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    folder_remove(folder);
    return failures;
}
