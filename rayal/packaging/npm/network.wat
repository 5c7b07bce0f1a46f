;; The network of runtime/network.py. This is a Jinja template, which rayal fills with the runtime's constants.
;; A position has a code, a class (plus 16 if its gap is to be scored), four bytes of shape for each set of words,
;; and a vector of inputs. Locals that are named for an array hold a byte's address in it.
{% set WIDTH = INPUTS // WINDOW %}{% set VECTORS = range(WIDTH // 4) %}{% set SUMS = range(UNITS // 4) %}
{% macro int(value) %}(i32.const {{ value }}){% endmacro %}
{% macro get(name) %}(local.get ${{ name }}){% endmacro %}
{% macro step(name, by) %}(local.set ${{ name }} (i32.add {{ get(name) }} {{ int(by) }})){% endmacro %}
{% macro entry(array, size, place="at") %}(i32.add (global.get ${{ array }}) (i32.mul {{ get(place) }} {{ int(size) }})){% endmacro %}
{% macro code(ahead) %}(i32.load (i32.add {{ entry("codes", 4) }} {{ int(4 * ahead) }})){% endmacro %}
{% macro plus_one(value) %}(i64.extend_i32_u (i32.add {{ value }} {{ int(1) }})){% endmacro %}
{% macro add_row(row) %}
  (local.set $row (i32.add (global.get $table) (i32.mul {{ row }} {{ int(4 * WIDTH) }})))
  {% for v in VECTORS %}(local.set $v{{ v }} (f32x4.add {{ get("v" ~ v) }} (v128.load offset={{ 16 * v }} {{ get("row") }}))){% endfor %}
{% endmacro %}
{% macro shape(byte) %}
  {{ int(0) }}
  {% for place in range(3) %}{{ int(LEVELS) }} i32.mul (i32.load8_u offset={{ byte + place }} {{ entry("shapes", 8) }}) i32.add {% endfor %}
{% endmacro %}
(module
  (import "given" "memory" (memory 1))
  {% for name in "table hidden hidden_bias output output_bias codes classes shapes inputs logits word known listed first_listed gram_rows".split() %}
  (import "given" "{{ name }}" (global ${{ name }} i32))
  {% endfor %}

  ;; The hashes lie in rising order, each at or after the slot that its top bits name.
  (func $has (param $set i32) (param $hash i64) (result i32) (local $slot i32)
    (local.set $slot (i32.add (i32.load offset=4 {{ get("set") }})
      (i32.shl (i32.wrap_i64 (i64.shr_u {{ get("hash") }} (i64.load32_u offset=8 {{ get("set") }}))) {{ int(3) }})))
    (loop $probe
      (if (i64.lt_u (i64.sub (i64.load {{ get("slot") }}) (i64.const 1)) (i64.sub {{ get("hash") }} (i64.const 1)))
        (then {{ step("slot", 8) }} (br $probe))))
    (i64.eq (i64.load {{ get("slot") }}) {{ get("hash") }}))

  (func (export "isWord") (param $set i32) (param $length i32) (result i32) (local $hash i64)
    {% for factor in FACTORS %}
    (if (i32.gt_u {{ get("length") }} {{ int(loop.index0) }}) (then (local.set $hash (i64.add {{ get("hash") }}
      (i64.mul {{ plus_one("(i32.load offset=%d (global.get $word))" % (4 * loop.index0)) }} (i64.const {{ factor }}))))))
    {% endfor %}
    (call $has {{ get("set") }} {{ get("hash") }}))

  (func $raise (param $byte i32) (param $level i32)
    (if (i32.gt_u {{ get("level") }} (i32.load8_u {{ get("byte") }})) (then (i32.store8 {{ get("byte") }} {{ get("level") }}))))

  ;; A gap's three bytes are the lengths of the longest words that end at it, start at it and span it.
  (func $note (param $shape i32) (param $length i32) (param $level i32)
    (i32.store8 (i32.sub {{ get("shape") }} {{ int(7) }}) {{ get("level") }})
    (loop $gap
      (if (local.tee $length (i32.sub {{ get("length") }} {{ int(1) }})) (then
        (call $raise (i32.add {{ get("shape") }} {{ int(2) }}) {{ get("level") }}) {{ step("shape", 8) }} (br $gap))))
    (call $raise {{ get("shape") }} {{ get("level") }}))

  (func $match (param $set i32) (param $byte i32) (param $size i32)
    (local $at i32) (local $code i32) (local $bit i32) (local $sieve i32) (local $shift i64) (local $hash i64)
    (local.set $sieve (i32.load {{ get("set") }}))
    (local.set $shift (i64.sub (i64.load32_u offset=8 {{ get("set") }}) (i64.const 5)))
    (loop $start
      (local.set $hash (i64.const 0))
      (block $longest
        {% for factor in FACTORS %}
        (br_if $longest (i32.eq (local.tee $code {{ code(loop.index0) }}) {{ int(EDGE) }}))
        (local.set $hash (i64.add {{ get("hash") }} (i64.mul {{ plus_one(get("code")) }} (i64.const {{ factor }}))))
        (local.set $bit (i32.wrap_i64 (i64.shr_u {{ get("hash") }} {{ get("shift") }})))
        (if (i32.and {{ int(1) }} (i32.shr_u
            (i32.load8_u (i32.add {{ get("sieve") }} (i32.shr_u {{ get("bit") }} {{ int(3) }}))) (i32.and {{ get("bit") }} {{ int(7) }})))
          (then (if (call $has {{ get("set") }} {{ get("hash") }}) (then
            (call $note (i32.add {{ entry("shapes", 8) }} {{ get("byte") }}) {{ int(loop.index) }} {{ int([loop.index, LEVELS - 1] | min) }})))))
        {% endfor %})
      {{ step("at", 1) }}
      (br_if $start (i32.lt_u {{ get("at") }} {{ get("size") }}))))

  ;; A position is the sum of the rows of its class, of its n-grams i, i..i+1, i-1..i+1 and i-1..i+2, and of its shapes.
  (func $embed (param $at i32) (local $row i32) (local $gram i64) {% for v in VECTORS %}(local $v{{ v }} v128){% endfor %}
    (if (i32.ne {{ code(0) }} {{ int(EDGE) }}) (then
      {{ add_row("(i32.rem_u (i32.load8_u %s) %s)" % (entry("classes", 1), int(CLASSES))) }}
      (local.set $gram (i64.const 1))
      {% for ahead in (0, 1, -1, 2) %}
      (local.set $gram (i64.mul (i64.const {{ MULTIPLIER }})
        (i64.add (i64.xor {{ get("gram") }} (i64.shr_u {{ get("gram") }} (i64.const 32))) {{ plus_one(code(ahead)) }})))
      {{ add_row("(i32.add %s (i32.wrap_i64 (i64.shr_u (i64.mul (i64.shr_u (local.get $gram) (i64.const 32))
        (i64.extend_i32_u (global.get $gram_rows))) (i64.const 32))))" % int(RESERVED_ROWS)) }}
      {% endfor %}
      {{ shape(0) }} local.set $row
      {{ add_row("(i32.add (local.get $row) %s)" % int(CLASSES)) }}
      (if (global.get $listed) (then
        {{ shape(4) }} local.set $row
        {{ add_row("(i32.add (local.get $row) (global.get $first_listed))") }}))))
    {% for v in VECTORS %}(v128.store offset={{ 16 * v }} {{ entry("inputs", 4 * WIDTH) }} {{ get("v" ~ v) }}){% endfor %})

  (func $logit (param $inputs i32) (result f32)
    (local $hidden i32) (local $end i32) (local $x v128) {% for s in SUMS %}(local $s{{ s }} v128){% endfor %}
    (local.set $end (i32.add (local.tee $hidden (global.get $hidden)) {{ int(4 * INPUTS * UNITS) }}))
    {% for s in SUMS %}(local.set $s{{ s }} (v128.load offset={{ 16 * s }} (global.get $hidden_bias))){% endfor %}
    (loop $input
      (local.set $x (v128.load32_splat {{ get("inputs") }}))
      {% for s in SUMS %}
      (local.set $s{{ s }} (f32x4.add {{ get("s" ~ s) }} (f32x4.mul {{ get("x") }} (v128.load offset={{ 16 * s }} {{ get("hidden") }}))))
      {% endfor %}
      {{ step("inputs", 4) }} {{ step("hidden", 4 * UNITS) }}
      (br_if $input (i32.ne {{ get("hidden") }} {{ get("end") }})))
    (v128.const f32x4 0 0 0 0)
    {% for s in SUMS %}
    (f32x4.mul (f32x4.pmax {{ get("s" ~ s) }} (v128.const f32x4 0 0 0 0)) (v128.load offset={{ 16 * s }} (global.get $output))) f32x4.add
    {% endfor %}
    local.set $x
    (f32.load (global.get $output_bias))
    {% for lane in range(4) %}(f32x4.extract_lane {{ lane }} {{ get("x") }}) f32.add {% endfor %})

  ;; Scores the gaps from `first` up to `last`, of a stream of `size` positions that an edge follows.
  (func (export "score") (param $first i32) (param $last i32) (param $size i32) (local $at i32)
    (memory.fill (global.get $shapes) {{ int(0) }} (i32.mul {{ get("size") }} {{ int(8) }}))
    (call $match (global.get $known) {{ int(0) }} {{ get("size") }})
    (if (global.get $listed) (then (call $match (global.get $listed) {{ int(4) }} {{ get("size") }})))
    (local.set $at (i32.sub {{ get("first") }} {{ int(PADDING) }}))
    (loop $position
      (call $embed {{ get("at") }}) {{ step("at", 1) }}
      (br_if $position (i32.lt_u {{ get("at") }} (i32.add {{ get("last") }} {{ int(WINDOW - PADDING - 1) }}))))
    (local.set $at {{ get("first") }})
    (loop $gap
      (if (i32.ge_u (i32.load8_u {{ entry("classes", 1) }}) {{ int(CLASSES) }}) (then
        (f32.store {{ entry("logits", 4) }} (call $logit (i32.sub {{ entry("inputs", 4 * WIDTH) }} {{ int(4 * WIDTH * PADDING) }})))))
      {{ step("at", 1) }}
      (br_if $gap (i32.lt_u {{ get("at") }} {{ get("last") }})))))
