/* A door controller's checks, for any board with mbedTLS and cJSON (ESP-IDF has both). */
#include <cjson/cJSON.h> /* "cJSON.h" in ESP-IDF */
#include <mbedtls/md.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* Your board provides these. */
extern const char GATEWAY[], DOOR[];
extern const unsigned char KEY[32];
double unix_time(void);
double load_sequence(void);   /* 0 at first; a double holds it exactly */
bool save_sequence(double n); /* to flash, and true only once it is there */
void pulse_relay(void);       /* it must not block */
void publish_ack(const char *payload);

#define MARK ",\"hmac\":\""
enum { MARK_LENGTH = sizeof MARK - 1, TAG_LENGTH = 64, EARLY_SECONDS = 5 };

static bool make_tag(const char *text, size_t length, char hex[TAG_LENGTH + 1]) {
    unsigned char tag[32];
    const mbedtls_md_info_t *sha256 = mbedtls_md_info_from_type(MBEDTLS_MD_SHA256);
    if (mbedtls_md_hmac(sha256, KEY, sizeof KEY, (const unsigned char *)text, length, tag))
        return false;
    for (int i = 0; i < 32; i++) sprintf(hex + 2 * i, "%02x", tag[i]);
    return true;
}

/* A payload ends with ,"hmac":"TAG"} or, while a key is being rotated, ,"hmac":"TAG,TAG"} */
static bool is_authentic(const char *payload, size_t length) {
    for (size_t tags = 1; tags <= 2; tags++) {
        size_t tail = MARK_LENGTH + tags * (TAG_LENGTH + 1) + 1;
        char own[TAG_LENGTH + 1];
        if (length < tail || memcmp(payload + length - tail, MARK, MARK_LENGTH)) continue;
        if (memcmp(payload + length - 2, "\"}", 2) || !make_tag(payload, length - tail, own)) break;
        for (size_t n = 0; n < tags; n++) {
            const char *tag = payload + length - tail + MARK_LENGTH + n * (TAG_LENGTH + 1);
            volatile char differs = 0; /* in constant time */
            for (int i = 0; i < TAG_LENGTH; i++) differs |= tag[i] ^ own[i];
            if (!differs) return true;
        }
    }
    return false;
}

static bool says(const cJSON *json, const char *name, const char *wanted) {
    const char *value = cJSON_GetStringValue(cJSON_GetObjectItem(json, name));
    return value && !strcmp(value, wanted);
}

/* NaN if it is missing, which fails every comparison. */
static double number(const cJSON *json, const char *name) {
    return cJSON_GetNumberValue(cJSON_GetObjectItem(json, name));
}

static void acknowledge(const char *id, double now, bool accepted) {
    char ack[320], tag[TAG_LENGTH + 1];
    int length = snprintf(ack, sizeof ack,
                          "{\"door\":\"%.64s\",\"decision\":\"%.36s\",\"time\":%.3f,\"accepted\":%s",
                          DOOR, id, now, accepted ? "true" : "false");
    if (!make_tag(ack, length, tag)) return;
    snprintf(ack + length, sizeof ack - length, MARK "%s\"}", tag);
    publish_ack(ack);
}

/* Call it with each whole message on inkridge/GATEWAY/door/DOOR/decision. */
void on_decision(const char *payload, size_t length, bool retained) {
    if (retained || !is_authentic(payload, length)) return;
    cJSON *json = cJSON_ParseWithLength(payload, length);
    const char *id = cJSON_GetStringValue(cJSON_GetObjectItem(json, "id"));
    double sequence = number(json, "sequence");
    if (id && number(json, "version") == 1 && says(json, "gateway", GATEWAY) &&
        says(json, "door", DOOR) && sequence > load_sequence() && save_sequence(sequence)) {
        double now = unix_time();
        bool is_timely = now <= number(json, "expires_at") &&
                         now >= number(json, "issued_at") - EARLY_SECONDS;
        if (is_timely && says(json, "result", "granted")) pulse_relay();
        acknowledge(id, now, is_timely);
    }
    cJSON_Delete(json);
}
