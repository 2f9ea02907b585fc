/* The web server, on a port of the loopback. */
#include "../profile/builders.h"
#include "monitor/exposition.h"
#include "monitor/server.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <unistd.h>

#define SCRAPER "X-Prometheus-Scrape-Timeout-Seconds: 10\r\n"

static struct server *server;

static int start_server(void **state __attribute__((unused)))
{
    server = server__start("127.0.0.1:0", NULL, NULL);
    return !server;
}

static int stop_server(void **state __attribute__((unused)))
{
    server__stop(server);
    return 0;
}

/* A page with one counter for each generation so far, each at 5. */
static void publish(uint64_t generation, uint64_t fresh_until_ns)
{
    struct exposition *exposition = exposition__new(generation);

    for (uint64_t born = 1; born <= generation; born++)
        exposition__sample(exposition, (char[]){(char)('a' + born - 1), '\0'}, "", 5, born);

    g_autoptr(GBytes) page = exposition__finish(exposition, fresh_until_ns);
    server__publish(server, page);
}

/* From that address of the loopback, counted from the first. */
static void assert_answer_from(unsigned source, const char *path, const char *headers,
                               const char *status, const char *body)
{
    struct sockaddr_in own = {.sin_family = AF_INET,
                              .sin_addr.s_addr = htonl(INADDR_LOOPBACK + source)};
    const char *port = strchr(server__address(server), ':') + 1;
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(g_ascii_strtoull(port, NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    char answer[BUFSIZ] = "";

    assert_int_equal(bind(fd, (struct sockaddr *)&own, sizeof(own)), 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof(address)), 0);
    dprintf(fd, "GET %s HTTP/1.0\r\n%s\r\n", path, headers);
    assert_true(recv(fd, answer, sizeof(answer) - 1, MSG_WAITALL) > 0);
    close(fd);
    assert_contains(answer, status);
    assert_string_equal(strstr(answer, "\r\n\r\n") + strlen("\r\n\r\n"), body);
}

static void assert_answer(const char *path, const char *headers, const char *status,
                          const char *body)
{
    assert_answer_from(0, path, headers, status, body);
}

TEST(a_stalled_capture_is_unhealthy_and_shows_no_old_figures)
{
    publish(1, UINT64_MAX);
    assert_answer("/health", "", " 200 ", "ok\n");
    publish(2, clock__now() - 1);
    assert_answer("/health", "", " 503 ", "the capture has stalled\n");
    assert_answer("/metrics", "", " 503 ", "the capture has stalled\n");
}

TEST(only_the_first_reader_of_a_counter_can_get_zero)
{
    publish(1, UINT64_MAX);
    assert_answer("/metrics", SCRAPER, " 200 ", "a 5\n");
    publish(3, UINT64_MAX);
    assert_answer_from(1, "/metrics", SCRAPER, " 200 ", "a 5\nb 0\nc 0\n");
    assert_answer_from(1, "/metrics", SCRAPER, " 200 ", "a 5\nb 5\nc 5\n");
    assert_answer("/metrics", SCRAPER, " 200 ", "a 5\nb 5\nc 5\n");
    publish(4, UINT64_MAX);
    assert_answer("/metrics", "", " 200 ", "a 5\nb 5\nc 5\nd 5\n");
    assert_answer("/metrics", SCRAPER, " 200 ", "a 5\nb 5\nc 5\nd 5\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_stalled_capture_is_unhealthy_and_shows_no_old_figures,
                                        start_server, stop_server),
        cmocka_unit_test_setup_teardown(only_the_first_reader_of_a_counter_can_get_zero,
                                        start_server, stop_server),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
