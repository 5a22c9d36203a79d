#include "unit.h"

#include "runtime/store/manifest.h"

#define HEX_16 "0123456789abcdef"
#define DIGEST "sha256:" HEX_16 HEX_16 HEX_16 HEX_16
#define BLOB "{\"mediaType\":\"t\",\"digest\":\"" DIGEST "\",\"size\":7}"

static Error error;

static Bytes bytes_of(const char *text)
{
    return (Bytes){arena_strdup(test_arena(), text), strlen(text)};
}

static const Manifest *parse(const char *members, const char *content_type)
{
    const char *text = arena_format(test_arena(), "{\"schemaVersion\": 2, %s}", members);
    return manifest_parse(test_arena(), bytes_of(text), content_type, &error);
}

static const char *refusal(const char *members)
{
    return parse(members, NULL) ? "taken" : error.message;
}

static const Manifest *index_of(Descriptor first, Descriptor second)
{
    Descriptor entries[] = {first, second};
    return manifest_build_index(test_arena(), &(Descriptors){entries, 2, 2}, &error);
}

static Descriptor entry(const char *media_type, const char *platform)
{
    return (Descriptor){
        .media_type = media_type, .digest = DIGEST, .size = 7, .platform = platform};
}

TEST(the_type_comes_from_the_body_then_the_header_then_the_shape)
{
    const char *named = "\"mediaType\":\"" MEDIA_DOCKER_MANIFEST "\",\"config\":" BLOB;
    assert_string_equal(parse(named, MEDIA_OCI_INDEX)->media_type, MEDIA_DOCKER_MANIFEST);
    assert_string_equal(parse("\"manifests\":[]", MEDIA_DOCKER_LIST "; charset=utf-8")->media_type,
                        MEDIA_DOCKER_LIST);
    assert_true(parse("\"manifests\":null", "text/plain")->is_index);
    assert_string_equal(parse("\"config\":" BLOB, NULL)->media_type, MEDIA_OCI_MANIFEST);
}

TEST(unusable_manifests_are_refused_with_the_cause)
{
    assert_contains(refusal("\"layers\":[]"), "no config");
    assert_contains(refusal("\"manifests\":[],\"layers\":[]"), "part image and part index");
    assert_contains(refusal("\"config\":{\"digest\":\"sha256:../x\",\"size\":1}"), "no SHA-256");
    assert_contains(refusal("\"config\":{\"digest\":\"" DIGEST "\",\"size\":-1}"), "no size");
    assert_contains(refusal("\"config\":" BLOB ",\"config\":" BLOB), "well-formed");
    assert_contains(refusal("\"mediaType\":\"text/plain\""), "text/plain is not supported");
}

TEST(the_size_limit_is_exact)
{
    int padding = MANIFEST_SIZE_LIMIT - (int)parse("\"manifests\":[]", NULL)->bytes.length;
    assert_non_null(parse(arena_format(test_arena(), "\"manifests\":[]%*s", padding, ""), NULL));
    assert_contains(refusal(arena_format(test_arena(), "\"manifests\":[]%*s", padding + 1, "")),
                    "limit of 4 MiB");
}

/* Published indexes must keep their digests from one vspec to the next. */
TEST(an_index_has_fixed_bytes)
{
    const Manifest *index = index_of(entry(MEDIA_OCI_MANIFEST, "linux/arm/v7"), entry("t", NULL));
    assert_string_equal(
        index->bytes.data,
        "{\"manifests\":[{\"digest\":\"" DIGEST "\",\"mediaType\":\"" MEDIA_OCI_MANIFEST
        "\",\"platform\":{\"architecture\":\"arm\",\"os\":\"linux\",\"variant\":\"v7\"},"
        "\"size\":7},{\"digest\":\"" DIGEST "\",\"mediaType\":\"t\",\"size\":7}],"
        "\"mediaType\":\"" MEDIA_OCI_INDEX "\",\"schemaVersion\":2}");
}

TEST(only_docker_manifests_make_a_docker_list)
{
    Descriptor docker = entry(MEDIA_DOCKER_MANIFEST, "linux/amd64");
    assert_string_equal(index_of(docker, docker)->media_type, MEDIA_DOCKER_LIST);
    assert_string_equal(index_of(docker, entry(MEDIA_OCI_MANIFEST, NULL))->media_type,
                        MEDIA_OCI_INDEX);
}

TEST(an_entry_keeps_its_annotations)
{
    const Manifest *staged = parse("\"manifests\":[{\"mediaType\":\"t\",\"digest\":\"" DIGEST
                                   "\",\"size\":7,\"annotations\":{\"vnd.docker.reference.type\":"
                                   "\"attestation-manifest\"}}]",
                                   NULL);
    const Manifest *index = index_of(entry("t", "linux/amd64"), staged->children.items[0]);
    assert_false(index->children.items[0].is_attestation);
    assert_true(index->children.items[1].is_attestation);
}

TEST(a_config_gives_its_platform_and_whole_labels)
{
    const ImageConfig *config = image_config_parse(
        test_arena(),
        bytes_of("{\"os\":\"linux\",\"architecture\":\"arm64\",\"variant\":\"v8\",\"config\":"
                 "{\"Labels\":{\"a\":\"1\",\"cut\":\"1\\u0000x\",\"number\":1}}}"),
        &error);
    assert_string_equal(config->platform, "linux/arm64/v8");
    assert_string_equal(table_get(&config->labels, "a"), "1");
    assert_int_equal(config->labels.count, 1);
    assert_null(image_config_parse(test_arena(), bytes_of("[]"), &error));
}

TEST(platforms_match_up_to_the_usual_variant)
{
    assert_true(image_platform_matches("linux/arm64", "linux/arm64/v8"));
    assert_true(image_platform_matches("linux/arm64/v8", "linux/arm64"));
    assert_false(image_platform_matches("linux/arm", "linux/arm64"));
    assert_false(image_platform_matches("linux/arm/v6", "linux/arm"));
    assert_false(image_platform_matches("linux/arm/v6", "linux/arm/v7"));
    assert_false(image_platform_matches("linux/amd64", NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_type_comes_from_the_body_then_the_header_then_the_shape),
        cmocka_unit_test(unusable_manifests_are_refused_with_the_cause),
        cmocka_unit_test(the_size_limit_is_exact),
        cmocka_unit_test(an_index_has_fixed_bytes),
        cmocka_unit_test(only_docker_manifests_make_a_docker_list),
        cmocka_unit_test(an_entry_keeps_its_annotations),
        cmocka_unit_test(a_config_gives_its_platform_and_whole_labels),
        cmocka_unit_test(platforms_match_up_to_the_usual_variant),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
