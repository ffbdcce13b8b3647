/* test_cell_formats.c: numbers, units, dates and times as people and spreadsheets write them. */
#include "dynode/util/memory.h"
#include "tests/datasets/read_assertions.h"

static const dn_read_options untimed = {.time_optional = true};

Test(cell_formats, numbers) {
    static const char *const cases[][2] = {
        {"V\tI\n1\t591\n2\t1,311\n3\t-1,995\n", "1,2,3 > 591,1311,-1995"},
        {"V\tI\n1\t0,591\n2\t1,311\n", "1,2 > 0.591,1.311"},
        {"V\tI\n0.5\t2,000\n2\t1,311\n", "0.5,2 > 2000,1311"},
        {"V;I\n1;591\n2;1.311\n3;-870\n", "1,2,3 > 591,1311,-870"},
        {"V;I\n100;1.591\n200;1.311\n", "100,200 > 1.591,1.311"},
        {"V;I\n1;1,591\n2;1,311\n", "1,2 > 1.591,1.311"},
        {"V;I\n1;1.234,5\n2;2.000\n", "1,2 > 1234.5,2000"},
        {"V;I\n1;1\u00a0234,5\n2;2 000\n3;1\240500\n", "1,2,3 > 1234.5,2000,1500"},
        {"V,I\n1,\"1,234.5\"\n2,1'000\n3,\"1,20,000\"\n", "1,2,3 > 1234.5,1000,120000"},
        {"V I\n0,5 100,5\n1,5 200,5\n", "0.5,1.5 > 100.5,200.5"},
        {"name,V,I\na,(0.464),0.5-\nb,(1),(2)\nc,1,2\n", "-0.464,-1,1 > -0.5,-2,2"},
        {"V,I\n\uff11\uff0e\uff15,2\u00d710\u207b\u00b3\n\u20132,1.5D-3\n",
         "1.5,-2 > 0.002,0.0015"},
        {"t,V,I\n0 s,1 V,0.112 mA\n500 ms,2V,900\u00b5A\n", "0,0.5: 1,2 > 0.000112,0.0009"},
        {"V,I (mA)\n1,2 mA\n2,500 uA\n3,4\n", "1,2,3 > 0.002,0.0005,0.004"},
        {"V,I\n500m,10u\n1.5,2n\n", "0.5,1.5 > 1e-05,2e-09"},
        {"device,V,I\n1A,0,1\n1A,1,2\n1B,0,3\n1B,1,4\n", "0,1 > 1,2 | 0,1 > 3,4"},
        {"sample,V,I\ns1,0,1\ns2,1,2\ns3,2,3\ns4,3,4\n", "0,1,2,3 > 1,2,3,4"},
        {"device,V,I\nA,0,1\nA,1,2\nTotal,1,3\n", "0,1 > 1,2"},
        {"V,I,device\n0,1,A\n1,2,A\n\n1,3,Grand total\n", "0,1 > 1,2"},
        {"t,V,I\n0,0,1\n1,1,2\nSubtotal,1,3\n2,2,3\nTotal:,,6\n", "0,1,2: 0,1,2 > 1,2,3"},
    };
    expect_text_cases(cases, DN_ARRAY_LENGTH(cases));
}

Test(cell_formats, ambiguous_and_malformed_numbers_are_errors) {
    const char *path = write_csv("V\tI\n1\t1,250\n2\t2,500\n");
    expect_read_error(path, &untimed, "line 2, column 'I': '1,250' may have a decimal comma");
    dn_read_options options = {.time_optional = true, .decimal_mark = DN_DECIMAL_COMMA};
    expect_trace_values(path, &options, "1,2 > 1.25,2.5");
    options.decimal_mark = DN_DECIMAL_POINT;
    expect_trace_values(path, &options, "1,2 > 1250,2500");
    expect_read_error(write_csv("name,V,I\na,1,2\na,<0.1,~3\na,2,3\n"), &untimed,
                      "line 3, column 'V': '<0.1' is not a number");
    expect_read_error(write_csv("V,I\n1,2 mA\n2,3 V\n"), &untimed, "'3 V' does not match the unit");
    expect_read_error(write_csv("V,I\n1,2 mA\n2,3\n"), &untimed, "'3' does not match the unit");
}

Test(cell_formats, timestamps) {
    static const struct {
        const char *heading, *first, *second;
        double interval;
    } cases[] = {
        {"time", "2026-03-29T01:59:59+01:00", "2026-03-29T03:00:00+02:00", 1},
        {"time", "2026-10-25 02:59:59 CEST", "2026-10-25 02:00:01 CET", 2},
        {"time", "2026-03-31 23:00:00Z", "2026-03-31 18:00:01.5 -0500", 1.5},
        {"stamp", "31-Mar-2026 23:59:50.000", "01-Apr-2026 00:00:00.010", 10.01},
        {"stamp", "Mar 31, 2026 11:59 PM", "April 1st, 2026 12:01 AM", 120},
        {"stamp", "Thu Dec 31 23:59:59 2026", "Fri Jan  1 00:00:00 2027", 1},
        {"stamp", "31MAR2026:23:59:50", "01APR2026:00:00:00", 10},
        {"stamp", "20260331T235950", "20260401_000000.5", 10.5},
        {"stamp", "26-03-31 23:59:59", "26-04-01 00:00:00", 1},
        {"stamp", "01/02/2026 23:59:59", "02/02/2026 00:00:00", 1},
        {"stamp", "01/02/2026 23:59:59", "01/03/2026", 1},
        {"date", "2026-02-27", "2026-03-01", 172800},
        {"elapsed", "0 days 00:00:00", "1 days 00:00:00.250000", 86400.25},
        {"elapsed", "23:59:59", "1 day, 0:00:01", 2},
        {"elapsed", "20:00:00", "2.00:00:00", 100800},
        {"Time (hh:mm:ss)", "23:59:59,5", "00:00:00:250", 0.75},
        {"Time (mm:ss)", "01:50", "02:00", 10},
        {"Time (hh:mm)", "01:50", "02:00", 600},
        {"time", "59:59.5", "00:00.5", 1},
        {"time", "46112.9998842593", "46113.0000001157", 10.01},
        {"date", "46112.25", "46113", 64800},
        {"time", "740072.5", "740072.5000115741", 1},
        {"time", "46112.25", "46113", 0.75},
        {"time", "1775001590000", "1775001590020", 0.02},
    };
    for (size_t i = 0; i < DN_ARRAY_LENGTH(cases); i++) {
        const double *time =
            assert_read_traces(
                write_csv(format_text("%s\tV\tI\n%s\t1.5\t2\n%s\t3\t4\n", cases[i].heading,
                                      cases[i].first, cases[i].second)),
                NULL)
                ->traces->time;
        cr_expect_float_eq(time[1] - time[0], cases[i].interval, 1e-9, "%s gave %.12g",
                           cases[i].second, time[1] - time[0]);
    }
}

Test(cell_formats, dates_in_their_own_column) {
    static const char *const cases[][2] = {
        {"Date,Time,V,I\n2026-03-31,23:59,1,2\n2026-04-02,00:00,3,4\n", "0,86460: 1,3 > 2,4"},
        {"Date,Time,V,I\n46112,0.75,1,2\n46113,0.25,3,4\n", "0,43200: 1,3 > 2,4"},
        {"time V I\n2026-03-31 23:59:59 1 2\n2026-04-01 00:00:01 3 4\n", "0,2: 1,3 > 2,4"},
        {"Saved,V,I\n1 Mar 2026 12:00,1,2\n1 Mar 2026 12:00,2,3\n1 Mar 2026 12:00,3,4\n",
         "1,2,3 > 2,3,4"},
    };
    expect_text_cases(cases, DN_ARRAY_LENGTH(cases));
    expect_read_error(write_csv("Timestamp,V,I\n12h30,1,2\n12h31,3,4\n"), &untimed,
                      "'12h30' is not a number");
}
