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
{% macro four(value) %}(v128.const f32x4 {{ value }} {{ value }} {{ value }} {{ value }}){% endmacro %}
{% macro output() %}
    (v128.const f32x4 0 0 0 0)
    {% for s in SUMS %}
    (f32x4.mul (f32x4.pmax {{ get("s" ~ s) }} (v128.const f32x4 0 0 0 0)) (v128.load offset={{ 16 * s }} (global.get $output))) f32x4.add
    {% endfor %}
    local.set $x
    (f32.load (global.get $output_bias))
    {% for lane in range(4) %}(f32x4.extract_lane {{ lane }} {{ get("x") }}) f32.add {% endfor %}
{% endmacro %}
(module
  (import "given" "memory" (memory 1))
  {% for name in "table hidden hidden_bias output output_bias codes classes shapes inputs logits word known listed rough_hidden rough_inputs".split() %}
  (import "given" "{{ name }}" (global ${{ name }} i32))
  {% endfor %}

  ;; The hashes lie in rising order, each at or after the slot that its top bits name.
  (func $has (param $set i32) (param $sum i64) (result i32) (local $slot i32) (local $hash i64)
    (local.set $hash {{ get("sum") }})
    {% for _ in range(SEALING_ROUNDS) %}
    (local.set $hash (i64.mul (i64.const {{ MULTIPLIER }}) (i64.xor {{ get("hash") }} (i64.shr_u {{ get("hash") }} (i64.const 32)))))
    {% endfor %}
    (local.set $hash (i64.add {{ get("hash") }} {{ get("sum") }}))
    (local.set $slot (i32.add (i32.load offset=4 {{ get("set") }})
      (i32.shl (i32.wrap_i64 (i64.shr_u {{ get("hash") }} (i64.load32_u offset=8 {{ get("set") }}))) {{ int(3) }})))
    (loop $probe
      (if (i64.lt_u (i64.sub (i64.load {{ get("slot") }}) (i64.const 1)) (i64.sub {{ get("hash") }} (i64.const 1)))
        (then {{ step("slot", 8) }} (br $probe))))
    (i64.eq (i64.load {{ get("slot") }}) {{ get("hash") }}))

  (func (export "isWord") (param $set i32) (param $length i32) (result i32) (local $sum i64)
    {% for factor in FACTORS %}
    (if (i32.gt_u {{ get("length") }} {{ int(loop.index0) }}) (then (local.set $sum (i64.add {{ get("sum") }}
      (i64.mul {{ plus_one("(i32.load offset=%d (global.get $word))" % (4 * loop.index0)) }} (i64.const {{ factor }}))))))
    {% endfor %}
    (call $has {{ get("set") }} {{ get("sum") }}))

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
    (local $at i32) (local $code i32) (local $bit i32) (local $sieve i32) (local $shift i64) (local $sum i64)
    (local.set $sieve (i32.load {{ get("set") }}))
    (local.set $shift (i64.load32_u offset=12 {{ get("set") }}))
    (loop $start
      (local.set $sum (i64.const 0))
      (block $longest
        {% for factor in FACTORS %}
        (br_if $longest (i32.eq (local.tee $code {{ code(loop.index0) }}) {{ int(EDGE) }}))
        (local.set $sum (i64.add {{ get("sum") }} (i64.mul {{ plus_one(get("code")) }} (i64.const {{ factor }}))))
        (local.set $bit (i32.wrap_i64 (i64.shr_u {{ get("sum") }} {{ get("shift") }})))
        (if (i32.and {{ int(1) }} (i32.shr_u
            (i32.load8_u (i32.add {{ get("sieve") }} (i32.shr_u {{ get("bit") }} {{ int(3) }}))) (i32.and {{ get("bit") }} {{ int(7) }})))
          (then (if (call $has {{ get("set") }} {{ get("sum") }}) (then
            (call $note (i32.add {{ entry("shapes", 8) }} {{ get("byte") }}) {{ int(loop.index) }} {{ int([loop.index, LEVELS - 1] | min) }})))))
        {% endfor %})
      {{ step("at", 1) }}
      (br_if $start (i32.lt_u {{ get("at") }} {{ get("size") }}))))

  ;; Leaves in each position's inputs the rows of its n-grams i, i..i+1, i-1..i+1 and i-1..i+2. Reading those rows in
  ;; a loop of their own, whose result is of no use, lets the processor fetch many at once.
  (func $hash (param $first i32) (param $end i32) (result i32) (local $at i32) (local $read i32) (local $gram i64)
    (local.set $at {{ get("first") }})
    (loop $position
      (local.set $gram (i64.const 1))
      {% for ahead in (0, 1, -1, 2) %}
      (local.set $gram (i64.mul (i64.const {{ MULTIPLIER }})
        (i64.add (i64.xor {{ get("gram") }} (i64.shr_u {{ get("gram") }} (i64.const 32))) {{ plus_one(code(ahead)) }})))
      (i32.store offset={{ 4 * loop.index0 }} {{ entry("inputs", 4 * WIDTH) }} (i32.add {{ int(RESERVED_ROWS) }} (i32.wrap_i64
        (i64.shr_u (i64.mul (i64.shr_u {{ get("gram") }} (i64.const 32)) (i64.const {{ gram_rows }})) (i64.const 32)))))
      {% endfor %}
      {{ step("at", 1) }}
      (br_if $position (i32.lt_u {{ get("at") }} {{ get("end") }})))
    (local.set $at {{ get("first") }})
    (loop $position
      {% for gram in (1, 2, 3) %}
      (local.set $read (i32.xor {{ get("read") }} (i32.load (i32.add (global.get $table)
        (i32.mul (i32.load offset={{ 4 * gram }} {{ entry("inputs", 4 * WIDTH) }}) {{ int(4 * WIDTH) }})))))
      {% endfor %}
      {{ step("at", 1) }}
      (br_if $position (i32.lt_u {{ get("at") }} {{ get("end") }})))
    {{ get("read") }})

  ;; A position is the sum of the rows of its class, of its n-grams and of its shapes.
  (func $embed (param $at i32) (param $end i32) (local $row i32) {% for v in VECTORS %}(local $v{{ v }} v128){% endfor %}
    (loop $position
      {% for v in VECTORS %}(local.set $v{{ v }} (v128.const f32x4 0 0 0 0)){% endfor %}
      (if (i32.ne {{ code(0) }} {{ int(EDGE) }}) (then
        {{ add_row("(i32.rem_u (i32.load8_u %s) %s)" % (entry("classes", 1), int(CLASSES))) }}
        {% for gram in range(4) %}{{ add_row("(i32.load offset=%d %s)" % (4 * gram, entry("inputs", 4 * WIDTH))) }}{% endfor %}
        {{ shape(0) }} local.set $row
        {{ add_row("(i32.add (local.get $row) %s)" % int(CLASSES)) }}
        (if (global.get $listed) (then
          {{ shape(4) }} local.set $row
          {{ add_row("(i32.add (local.get $row) %s)" % int(RESERVED_ROWS + gram_rows)) }}))))
      {% for v in VECTORS %}(v128.store offset={{ 16 * v }} {{ entry("inputs", 4 * WIDTH) }} {{ get("v" ~ v) }}){% endfor %}
      {{ entry("rough_inputs", 2 * WIDTH) }}
      {% for v in VECTORS %}(i32x4.trunc_sat_f32x4_s (f32x4.nearest (f32x4.mul {{ get("v" ~ v) }} {{ four(rough.input_scale) }}))){% endfor %}
      i16x8.narrow_i32x4_s v128.store
      {{ step("at", 1) }}
      (br_if $position (i32.lt_u {{ get("at") }} {{ get("end") }}))))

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
    {{ output() }})

  ;; The same in whole numbers, which is quicker and is wrong by at most its `doubt`. rough.py makes its constants.
  (func $roughLogit (param $inputs i32) (result f32)
    (local $hidden i32) (local $x v128) {% for s in SUMS %}(local $s{{ s }} v128){% endfor %}
    (local.set $hidden (global.get $rough_hidden))
    (loop $position
      {% for pair in range(WIDTH // 2) %}
      (local.set $x (v128.load32_splat offset={{ 4 * pair }} {{ get("inputs") }}))
      {% for s in SUMS %}
      (local.set $s{{ s }} (i32x4.add {{ get("s" ~ s) }}
        (i32x4.dot_i16x8_s (v128.load offset={{ 4 * UNITS * pair + 16 * s }} {{ get("hidden") }}) {{ get("x") }})))
      {% endfor %}{% endfor %}
      {{ step("inputs", 2 * WIDTH) }} {{ step("hidden", 2 * WIDTH * UNITS) }}
      (br_if $position (i32.ne {{ get("hidden") }} (i32.add (global.get $rough_hidden) {{ int(2 * INPUTS * UNITS) }}))))
    {% for s in SUMS %}
    (local.set $s{{ s }} (f32x4.add (v128.load offset={{ 16 * s }} (global.get $hidden_bias))
      (f32x4.mul (f32x4.convert_i32x4_s {{ get("s" ~ s) }}) {{ four(rough.unit) }})))
    {% endfor %}
    {{ output() }})

  ;; Scores the gaps from `first` up to `last`, of a stream of `size` positions that an edge follows.
  ;; Unless `exact` is set, a logit that is far from zero has only the right sign.
  (func (export "score") (param $first i32) (param $last i32) (param $size i32) (param $exact i32)
    (local $at i32) (local $logit f32)
    (memory.fill (global.get $shapes) {{ int(0) }} (i32.mul {{ get("size") }} {{ int(8) }}))
    (call $match (global.get $known) {{ int(0) }} {{ get("size") }})
    (if (global.get $listed) (then (call $match (global.get $listed) {{ int(4) }} {{ get("size") }})))
    (local.set $at (i32.sub {{ get("first") }} {{ int(PADDING) }}))
    (local.set $size (i32.add {{ get("last") }} {{ int(WINDOW - PADDING - 1) }}))
    (i32.store (global.get $word) (call $hash {{ get("at") }} {{ get("size") }}))
    (call $embed {{ get("at") }} {{ get("size") }})
    (local.set $at {{ get("first") }})
    (loop $gap
      (if (i32.ge_u (i32.load8_u {{ entry("classes", 1) }}) {{ int(CLASSES) }}) (then
        (local.set $logit (call $roughLogit (i32.sub {{ entry("rough_inputs", 2 * WIDTH) }} {{ int(2 * WIDTH * PADDING) }})))
        (if (i32.or {{ get("exact") }} (f32.le (f32.abs {{ get("logit") }}) (f32.const {{ rough.doubt }}))) (then
          (local.set $logit (call $logit (i32.sub {{ entry("inputs", 4 * WIDTH) }} {{ int(4 * WIDTH * PADDING) }})))))
        (f32.store {{ entry("logits", 4) }} {{ get("logit") }})))
      {{ step("at", 1) }}
      (br_if $gap (i32.lt_u {{ get("at") }} {{ get("last") }})))))
