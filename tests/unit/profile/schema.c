/* A field that is 0 is not saved, so real profiles cannot show that the schema has them all. */
#include "profile/layout.h"
#include "unit.h"

#include <jansson.h>

static json_t *properties_of(const json_t *schema, const char *name)
{
    return json_object_get(json_object_get(json_object_get(schema, "$defs"), name), "properties");
}

static void check_choices(const char *const *choices, const json_t *listed)
{
    assert_int_equal(json_array_size(listed), g_strv_length((char **)choices));
    for (size_t i = 0; choices[i]; i++)
        assert_string_equal(json_string_value(json_array_get(listed, i)), choices[i]);
}

static void check_fields(const struct layout *layout, const json_t *properties)
{
    size_t count = 1; /* "type" */

    for (const struct field *field = layout->fields; field->name; field++, count++) {
        const json_t *property = json_object_get(properties, field->name);

        if (!property)
            fail_msg("the schema lacks the field %s of %s", field->name, layout->name);
        if (field->choices)
            check_choices(field->choices, json_object_get(property, "enum"));
    }
    assert_int_equal(json_object_size(properties), count);
}

TEST(the_schema_has_the_fields_and_limits_of_every_record)
{
    json_auto_t *schema = json_load_file("docs/profile.schema.json", JSON_REJECT_DUPLICATES, NULL);
    const json_t *counts =
        json_object_get(json_object_get(properties_of(schema, "header"), "records"), "properties");

    assert_int_equal(json_object_size(counts), RECORD_TYPES);
    for (int type = 0; type < RECORD_TYPES; type++) {
        const struct layout *layout = layout__of(type);
        const json_t *most = json_object_get(json_object_get(counts, layout->name), "maximum");

        assert_int_equal(json_integer_value(most), layout->limit);
        check_fields(layout, properties_of(schema, layout->name));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_schema_has_the_fields_and_limits_of_every_record),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
